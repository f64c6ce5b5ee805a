// The playground: typing, errors, drafts, links, fixes, and functions opened from a file.

import assert from "node:assert/strict";

import { eventually, fixture, openFiles, pageTest, pcsOf, search } from "./harness/index.js";

/** @typedef {import("playwright-core").Page} Page */

const BARE = "\t.type f, @function\nf:\tpush %rbx\n\tsub $32, %rsp\n\tcall g\n\tadd $32, %rsp\n\tpop %rbx\n\tret\n\t.size f, . - f\n";
const PUSH = "f:\n\t.cfi_startproc\n\tpush %rbx\n\t.cfi_def_cfa_offset 16\n\tnop\n\tpop %rbx\n\t.cfi_def_cfa_offset 8\n\tret\n\t.cfi_endproc\n";

/** @param {Page} page */
async function openPlayground(page) {
  await page.getByRole("navigation").getByRole("button", { name: "Playground" }).click();
  await page.getByTestId("function-name").filter({ hasText: "sum_two" }).waitFor();
  return page.getByTestId("source");
}

/** The rows' starts, as distances from the first. @param {Page} page @param {number[]} offsets */
function expectRows(page, offsets) {
  return eventually(async () => {
    const starts = (await pcsOf(page, "rule-row")).map(Number);
    assert.deepEqual(starts.map((start) => start - (starts[0] ?? 0)), offsets);
  });
}

/** @param {Page} page @param {RegExp} words */
function expectVerdict(page, words) {
  return eventually(async () => assert.match(await page.getByTestId("verdict").innerText(), words));
}

pageTest("the assembler is fetched only for the playground, and every starter has a table", async ({ page }) => {
  await page.getByTestId("rule-row").first().waitFor();
  const assemblers = () => page.workers().filter((worker) => worker.url().includes("asm-worker"));
  assert.equal(assemblers().length, 0);
  await openPlayground(page);
  assert.equal(assemblers().length, 1);
  const firstInstructions = {
    riscv32: /addi/, aarch64: /stp/, i386: /push\s+ebp/, arm: /push\s+\{r4/, ppc64: /mflr/, riscv64: /addi/, ppc64le: /mflr/, s390x: /stmg/,
  };
  for (const [target, words] of Object.entries(firstInstructions)) {
    await page.getByTestId("target").selectOption(target);
    await eventually(async () => assert.match(await page.getByTestId("instruction").first().innerText(), words));
    assert.equal(await page.getByTestId("problem").count(), 0, target);
  }
});

pageTest("source for another target is one click from its table", async ({ page }) => {
  const source = await openPlayground(page);
  const text = "f:\n.cfi_startproc\nstp x29, x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n.cfi_offset x30, -8\nret\n.cfi_endproc\n";
  await source.fill(text);
  await page.getByRole("button", { name: "Assemble it for AArch64" }).click();
  await expectRows(page, [0, 4]);
  assert.equal(await page.getByTestId("target").inputValue(), "aarch64");
  assert.equal(await source.inputValue(), text);
});

pageTest("rows follow the text, an error keeps the last table, and undo takes it back", async ({ page }) => {
  const source = await openPlayground(page);
  await source.fill(PUSH);
  await expectRows(page, [0, 1, 3]);
  await page.getByTestId("target").selectOption("arm");
  await page.getByTestId("target").selectOption("x86_64");
  await source.fill(PUSH.replace("\tnop", "\t.cfi_offset %rbq, -16"));
  const problem = page.getByTestId("problem").filter({ hasText: "Line 5:14" });
  assert.match(await problem.innerText(), /%rbq is not a register/);
  assert.equal(await page.locator(".asm-error").innerText(), "%rbq");
  await expectRows(page, [0, 1, 3]);
  await problem.getByRole("button").click();
  await page.keyboard.press("Control+z");
  await eventually(async () => assert.equal(await source.inputValue(), PUSH));
  await problem.waitFor({ state: "detached" });
});

pageTest("a text that replaces another is in the editor before the next key can come", async ({ page }) => {
  const source = await openPlayground(page);
  const starter = await source.inputValue();
  await source.fill(PUSH);
  await expectRows(page, [0, 1, 3]);

  const shown = await source.evaluate((/** @type {HTMLTextAreaElement} */ area) => {
    area.dispatchEvent(new KeyboardEvent("keydown", { key: "z", ctrlKey: true, bubbles: true }));
    return area.value;
  });
  assert.equal(shown, starter);
});

pageTest("typing goes on after a redo, and undo works from the toolbar, which keeps the focus", async ({ page }) => {
  const source = await openPlayground(page);
  const starter = await source.inputValue();
  await source.press("Control+End");
  await page.keyboard.insertText("# one");
  for (const key of ["Control+z", "Control+Shift+z", "!"]) await page.keyboard.press(key);
  assert.equal(await source.inputValue(), `${starter}# one!`);

  await page.getByRole("button", { name: "Starter" }).click();
  await page.keyboard.press("Control+z");
  assert.equal(await source.inputValue(), `${starter}# one!`);

  const redo = page.getByRole("button", { name: "Redo" });
  await redo.click();
  await eventually(async () => assert.ok(await redo.isDisabled()));
  assert.ok(await redo.evaluate((button) => button === document.activeElement));
});

pageTest("lines and rows lead to each other", async ({ page }) => {
  const source = await openPlayground(page);
  await source.fill(PUSH);
  await expectRows(page, [0, 1, 3]);
  await page.getByTestId("rule-row").last().click();
  await page.locator('.at-pc[data-line="8"]').waitFor();
  await page.locator('.of-row[data-line="7"]').waitFor();
  await source.focus();
  for (const key of ["Control+Home", "ArrowDown", "ArrowDown", "ArrowDown"]) await page.keyboard.press(key);
  await eventually(async () => assert.equal(await page.getByTestId("rule-row").nth(1).getAttribute("aria-selected"), "true"));
});

pageTest("a draft survives a reload and a link, and the link carries the source", async ({ page, url, visitFresh }) => {
  const source = await openPlayground(page);
  const before = page.url();
  await source.fill(PUSH);
  await expectRows(page, [0, 1, 3]);
  await eventually(async () => {
    assert.notEqual(page.url(), before);
    const other = await visitFresh(page.url());
    assert.equal(await other.getByTestId("source").inputValue(), PUSH);
    await expectRows(other, [0, 1, 3]);
  });
  const link = page.url();
  await source.fill(`${PUSH}# mine`);
  await page.goto("about:blank");
  await page.goto(link);
  await eventually(async () => assert.equal(await source.inputValue(), PUSH));
  await page.goto("about:blank");
  await page.goto(url);
  await page.getByRole("navigation").getByRole("button", { name: "Playground" }).click();
  await eventually(async () => assert.equal(await source.inputValue(), `${PUSH}# mine`));
});

pageTest("a reload keeps text that the address bar has not caught up with", async ({ page }) => {
  const source = await openPlayground(page);
  await eventually(async () => assert.match(page.url(), /view=playground/));
  for (const text of [`${PUSH}# one`, `${PUSH}# two`]) {
    await page.evaluate(() => (history.replaceState = () => {}));
    await source.fill(text);
    await page.reload();
    await eventually(async () => assert.equal(await source.inputValue(), text));
  }
});

pageTest("a click applies the checker's fix", async ({ page }) => {
  const source = await openPlayground(page);
  const starter = await source.inputValue();
  await source.fill(starter.replace("\t.cfi_def_cfa %rsp, 8\n", ""));
  await page.getByTestId("apply-fix").first().click();
  await eventually(async () => assert.match(await source.inputValue(), /leave\n[^]*\.cfi_def_cfa %?rsp, 8\n\tret/));
  await expectVerdict(page, /^agrees/i);
});

pageTest("a bare function gets its directives written", async ({ page }) => {
  const source = await openPlayground(page);
  await source.fill(BARE);
  await page.getByTestId("function-name").filter({ hasText: /^f$/ }).waitFor();
  await page.getByTestId("derive").click();
  await expectRows(page, [0, 1, 5, 14, 15]);
  await expectVerdict(page, /^agrees/i);
  assert.match(await source.inputValue(), /f:\n\t\.cfi_startproc\n\tpush %rbx\n[^]*ret\n\t\.cfi_endproc\n/);
});

pageTest("an instruction that cannot be encoded is marked, and not checked", async ({ page }) => {
  const source = await openPlayground(page);
  await source.fill(PUSH.replace("push", "shove"));
  await page.locator('.opaque[data-line="3"]').waitFor();
  await expectVerdict(page, /not checked/i);
});

pageTest("a function of a file opens in the playground with the same rows", async ({ page }) => {
  await openFiles(page, fixture("lessons/custom-arm-frame/case.elf"));
  await search(page, "middle");
  await page.getByTestId("function-name").filter({ hasText: "middle" }).waitFor();
  const rows = [0, 4, 8, 12, 16, 36, 40, 44];
  await expectRows(page, rows);
  await page.getByTestId("open-in-playground").click();
  await eventually(async () => assert.match(await page.getByTestId("source").inputValue(), /middle:\n[^]*bl inner/));
  await expectRows(page, rows);
});

pageTest("a fault in a function that is not on show is listed", async ({ page }) => {
  await page.getByRole("button", { name: "Playground", exact: true }).click();
  const source = (/** @type {string} */ name, /** @type {string} */ body) => `${name}:\n.cfi_startproc\n${body}ret\n.cfi_endproc\n`;
  await page.getByTestId("source").fill(source("main", "push %rbx\npop %rbx\n") + source("sum", ""));
  const functions = page.getByTestId("source-function");
  await eventually(async () => assert.match((await functions.allInnerTexts()).join("|"), /^main \d errors?\|sum agrees$/));
  for (const name of ["sum", "main"]) {
    await functions.filter({ hasText: name }).click();
    await page.getByTestId("function-name").getByText(name).waitFor();
  }
});

pageTest("a link to a source with an error shows both", async ({ page, visitFresh }) => {
  await page.getByRole("button", { name: "Playground", exact: true }).click();
  await page.getByTestId("frame").first().waitFor();
  const text = `${"nop\n".repeat(80)}.cfi_offset nonesuch, 8\n`;
  await page.getByTestId("source").fill(text);
  await page.getByTestId("problem").first().waitFor();
  await page.getByTestId("share").click();

  const helper = await visitFresh(await page.getByTestId("share-link").inputValue());
  assert.match(await helper.getByTestId("source-error").innerText(), /Line 81 [^]*cfi_offset nonesuch/);
  await helper.locator(".editor-line.faulty").waitFor();
  assert.equal(await helper.getByTestId("source").inputValue(), text);
});
