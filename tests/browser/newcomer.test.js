// The first minute, and the way from there to the end of the lessons by keyboard alone.

import assert from "node:assert/strict";

import { eventually, fixture, pageTest } from "./harness/index.js";
import { LAPTOP, activate, choose, isInSight, select, tabTo, typeInto } from "./harness/keys.js";
import { lessons, marked, read, solved, stepOnShow } from "./harness/lessons.js";

/** @typedef {import("playwright-core").Page} Page */

/** @param {Page} page @param {string} name */
const button = (page, name) => page.getByRole("button", { name, exact: true });

/** Goes down the whole table, and then back up to the instruction. @param {Page} page @param {string} pc */
async function walkTo(page, pc) {
  const current = () => page.locator(".virtual-rows [aria-current]").getByTestId("instruction").getAttribute("data-pc");
  await tabTo(page.getByRole("grid"));
  await page.keyboard.press("End");
  const all = await page.getByTestId("instruction").evaluateAll((all) => all.map((one) => one.dataset.pc));
  await eventually(async () => assert.equal(await current(), all.at(-1)));
  for (let count = all.length - 1; count > all.indexOf(pc); count--) await page.keyboard.press("ArrowUp");
  await eventually(async () => assert.equal(await current(), pc));
}

/** @param {Page} page @param {ReturnType<typeof read>[number]} step */
async function answer(page, { name, edit, steps, choices, right, isWriting }) {
  const [kind, place] = edit.split(" ");
  if (choices) await choose(page.getByRole("radiogroup"), page.getByRole("radio").nth(right));

  if (isWriting) {
    const source = page.getByTestId("source");
    await typeInto(source, solved(name, await source.inputValue()));
  } else if (kind === "method") {
    await select(page.getByLabel("Method of unwinding"), place);
  } else if (kind === "throw") {
    if ((await page.getByTestId("throw").getAttribute("aria-pressed")) === "false") await activate(page.getByTestId("throw"));
    await typeInto(page.getByTestId("throw-type"), place);
    await page.keyboard.press("Enter");
  } else if (kind === "select") {
    await walkTo(page, place);
  } else if (edit) {
    const word = page.locator(`[data-testid="stack-word"][data-address="${place}"]`);
    await typeInto(kind === "word" ? word : page.getByLabel(`Register ${place}`, { exact: true }), edit.split(" = ")[1]);
    await page.keyboard.press("Enter");
  }
  for (let count = 0; count < steps; count++) await activate(page.getByTestId("run-step"));

  if (isWriting || (!choices && (steps || ["method", "select"].includes(kind)))) {
    assert.equal(await page.getByTestId("mark").count(), 0);
    await activate(button(page, "Check my answer"));
  }
  await marked(page, "right");
  await eventually(async () => assert.ok(await isInSight(page.getByTestId("mark")), "the mark is out of sight"));
}

pageTest("from the first visit to the end of the lessons, by keyboard", async ({ page }) => {
  await page.getByTestId("source-line").first().waitFor();
  await activate(button(page, "Learn how unwinding works"));
  for (const { name: lesson } of lessons) {
    for (const step of read(lesson)) {
      await stepOnShow(page, `${lesson}.${step.name}`);
      await page.getByTestId("instruction").first().waitFor();
      if (step.edit || step.steps || step.isWriting) await answer(page, step);
      await activate(page.getByRole("link", { name: /^(Next|All lessons)/ }));
    }
  }
  const done = page.getByTestId("lessons").getByRole("link", { name: "✓ done" });
  await eventually(async () => assert.equal(await done.count(), lessons.length));
}, { viewport: LAPTOP });

pageTest("one press runs the example, and the next takes a step", async ({ page }) => {
  await page.getByTestId("frame").first().waitFor();
  await activate(button(page, "Run this example"));
  await page.getByTestId("run-caller").getByText("parse_header").waitFor();
  const position = async () => Number(await page.getByTestId("run-position").getAttribute("data-step"));
  const before = await position();
  await page.keyboard.press("Enter");
  await eventually(async () => assert.equal(await position(), before + 1));
}, { viewport: LAPTOP });

pageTest("the other ways in lead to a paste box and to a file", async ({ page }) => {
  await activate(button(page, "Explain my broken backtrace"));
  await page.getByLabel("A debugger's output").and(page.locator(":focus")).waitFor();

  const chooser = page.waitForEvent("filechooser");
  await activate(button(page, "Look into my file"));
  await (await chooser).setFiles(fixture("cases/negate-ra-state/case.elf"));
  await page.getByTestId("welcome").waitFor({ state: "detached" });
}, { viewport: LAPTOP });

pageTest("the introduction is for a visit with no link, until it is closed", async ({ page, url, visitFresh }) => {
  await page.waitForURL(/#v=1/);
  const linked = await visitFresh(page.url());
  await linked.getByTestId("frame").first().waitFor();
  assert.equal(await linked.getByTestId("welcome").count(), 0);

  await button(page, "Hide the introduction").click();
  await page.goto("about:blank");
  await page.goto(url);
  await page.getByTestId("frame").first().waitFor();
  assert.equal(await page.getByTestId("welcome").count(), 0);
});

pageTest("each example opens with one click", async ({ page }) => {
  await button(page, "More examples").click();
  await button(page, "Course").click();
  await page.getByTestId("lessons").waitFor();
  await button(page, "Examples").click();
  for (const { name } of read("gallery")) {
    await page.getByTestId("gallery").locator(`a[href$="gallery.${name}"]`).click();
    await stepOnShow(page, `gallery.${name}`);
    await page.getByTestId("frame").nth(1).waitFor();
    await page.getByTestId("source-line").first().waitFor();
    await page.getByRole("link", { name: "All examples" }).click();
  }
});

pageTest("the glossary finds a directive, an opcode and a phrase", async ({ page }) => {
  await button(page, "Glossary").click();
  for (const [text, title] of [[".cfi_offset"], ["DW_CFA_offset"], ["DW_OP_convert"], ["static link", "Static link"], ["PC-1", "PC−1"]]) {
    await page.getByLabel("Find a term").fill(text);
    await eventually(async () => assert.ok((await page.getByRole("term").first().innerText()).startsWith(title ?? text)));
  }
});
