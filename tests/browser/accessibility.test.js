// axe-core finds no serious fault in any view, light or dark. looks.test.js has the explorer's own tabs.

import assert from "node:assert/strict";

import axe from "axe-core";

import { fixture, openFiles, pageTest, search, unwindx } from "./harness/index.js";
import { settle } from "./harness/settle.js";

/** @typedef {import("./harness/index.js").Page} Page */

/** The serious faults in what is on show. @param {Page} page @param {string} view */
async function faultsIn(page, view) {
  await settle(page);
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
  await page.getByText("case.elf").first().waitFor();
  await search(page, "after_push");
  const views = await page.getByRole("navigation", { name: "Views" }).getByRole("button").all();
  assert(views.length > 1);
  const found = [];
  for (const view of views) {
    await view.click();
    found.push(...(await faultsIn(page, await view.innerText())));
  }
  assert.deepEqual(found, []);
});

pageTest("each tab of the stack panel, with a core file", async ({ page }) => {
  const folder = "stacks/recorded/x86_64-bare-kernel-variables";
  await openFiles(page, fixture(`${folder}/program`), fixture(`${folder}/variables.core.gz`));
  await page.getByTestId("frame").nth(2).waitFor();
  await settle(page);
  const tabs = await page.locator(".side button[aria-pressed], .side summary").filter({ hasNotText: /example/i }).all();
  assert(tabs.length > 1);
  const found = [];
  for (const tab of tabs) {
    const name = await tab.innerText();
    await tab.click();
    found.push(...(await faultsIn(page, name)));
  }
  assert.deepEqual(found, []);
});

pageTest("sharing, an error, a lesson and an embedded row", async ({ page, url, visitFresh }) => {
  await page.getByTestId("frame").first().waitFor();
  await page.getByRole("button", { name: "Share" }).click();
  const found = await faultsIn(page, "share");
  await page.keyboard.press("Escape");
  await openFiles(page, fixture("tables/frames.c"));
  await page.getByTestId("problem").first().waitFor();
  found.push(...(await faultsIn(page, "error")));

  const link = unwindx("link", fixture("tables/targets/aarch64.so"), "medium_frame+8", "--base", url).trim();
  found.push(...(await faultsIn(await visitFresh(`${link}&embed=1`), "embedded")));
  found.push(...(await faultsIn(await visitFresh(`${url}#v=1&view=lessons&lesson=cfa.walk`), "lesson")));
  assert.deepEqual(found, []);
});
