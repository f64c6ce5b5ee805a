// axe-core finds no serious fault in any view, light or dark. looks.test.js has the explorer's own tabs.

import assert from "node:assert/strict";

import axe from "axe-core";

import { eventually, fixture, openFiles, pageTest, search, unwindx } from "./harness/index.js";
import { whenStill } from "./harness/still.js";

/** @typedef {import("./harness/index.js").Page} Page */

/** The serious faults in what is on show. @param {Page} page @param {string} view */
function faultsIn(page, view) {
  return whenStill(page, () => scan(page, view));
}

/** @param {Page} page @param {string} view */
async function scan(page, view) {
  if (!(await page.evaluate("globalThis.axe !== undefined"))) await page.evaluate(axe.source);
  const found = [];
  for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    /** @type {import("axe-core").Result[]} */
    const violations = await page.evaluate("axe.run({ resultTypes: ['violations'] }).then((all) => all.violations)");
    for (const { id, nodes } of violations.filter(({ impact }) => impact === "serious" || impact === "critical")) {
      found.push(`${view}, ${colorScheme}: ${id} × ${nodes.length}: ${nodes[0].html}: ${nodes[0].failureSummary}`);
    }
  }
  return found;
}

pageTest("each view in the top bar, with a file that has findings", async ({ page }) => {
  await openFiles(page, fixture("cases/missing-cfi-after-push/case.elf"));
  await search(page, "after_push");
  const views = page.getByRole("navigation", { name: "Views" }).getByRole("button");
  const parts = {
    Explore: page.getByTestId("function-name").getByText("forgetful"),
    Check: page.getByTestId("finding-item").first(),
    Playground: page.getByTestId("function-name").getByText("sum_two"),
    Lessons: page.getByTestId("lessons"),
    Glossary: page.getByRole("term").first(),
  };
  assert.deepEqual(await views.allInnerTexts(), Object.keys(parts));
  /** @type {string[]} */
  const found = [];
  // The first tour gives the page no rest between clicks.
  for (const looks of [false, true]) {
    for (const [view, part] of Object.entries(parts)) {
      await views.getByText(view).click();
      await part.waitFor();
      if (looks) found.push(...(await faultsIn(page, view)));
    }
  }
  assert.deepEqual(found, []);
});

pageTest("each tab of the stack panel, with a core file", async ({ page }) => {
  const folder = "stacks/recorded/x86_64-bare-kernel-variables";
  await openFiles(page, fixture(`${folder}/program`), fixture(`${folder}/variables.core.gz`));
  const parts = {
    modules: page.getByLabel("Load address of program"),
    "step by step": page.getByTestId("step"),
    "side by side": page.getByTestId("comparison"),
    registers: page.getByLabel("Register rsp"),
    variables: page.getByLabel("New watch"),
    "save and load": page.getByText("Save a scenario file"),
    paste: page.getByLabel("A debugger's output"),
  };
  /** @type {string[]} */
  const found = [];
  const click = (/** @type {string} */ name) => page.locator(".side").getByRole("button", { name, exact: true }).click();
  for (const [tab, part] of Object.entries(parts)) {
    await click(tab);
    await part.waitFor();
  }
  await click("paste");
  await eventually(async () => assert.equal(await parts.paste.count(), 0));
  for (const [tab, part] of Object.entries(parts)) {
    await click(tab);
    await part.waitFor();
    found.push(...(await faultsIn(page, tab)));
  }
  assert.deepEqual(found, []);
});

pageTest("sharing, an error, a lesson and an embedded row", async ({ page, url, visitFresh }) => {
  await page.getByTestId("frame").first().waitFor();
  await page.getByRole("button", { name: "Share" }).click();
  await page.getByTestId("share-link").waitFor();
  const found = await faultsIn(page, "share");
  await page.getByRole("button", { name: "Make an exercise" }).click();
  await page.getByRole("dialog").getByText("wrong answer.").waitFor();
  found.push(...(await faultsIn(page, "exercise form")));
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await openFiles(page, fixture("tables/frames.c"));
  await page.getByTestId("problem").first().waitFor();
  found.push(...(await faultsIn(page, "error")));

  const link = unwindx("link", fixture("tables/targets/aarch64.so"), "medium_frame+8", "--base", url).trim();
  const step = `${url}#v=1&view=lessons&lesson=`;
  const views = { embedded: `${link}&embed=1`, lesson: `${step}cfa.walk`, writing: `${step}write.push`, designer: `${url}#v=1&view=designer` };
  for (const [view, address] of Object.entries(views)) {
    const other = await visitFresh(address);
    await other.getByTestId(view === "writing" ? "instruction" : "frame").first().waitFor();
    found.push(...(await faultsIn(other, view)));
  }
  assert.deepEqual(found, []);
});
