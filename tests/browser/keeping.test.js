// What the user typed or pasted is kept, in a real browser's storage and history.
// web/src/state/tests has the same rules in more cases, without a browser.

import assert from "node:assert/strict";
import { cp } from "node:fs/promises";
import { join } from "node:path";

import { eventually, fixture, libc, openFiles, pageTest, pcsOf, search, unwindx } from "./harness/index.js";
import { largeSource, largeStack, pasteScript } from "./harness/large.js";
import { linkText } from "./harness/links.js";
import { expectText } from "./harness/rows.js";

/** @typedef {import("playwright-core").Page} Page */

const CASE = fixture("cases/register-expressions/case.elf");
const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };

/** @param {Page} page @param {string} name */
const click = (page, name) => page.getByRole("button", { name, exact: true }).click();
/** @param {Page} page @param {(string | undefined)[]} pcs */
const framesBecome = (page, pcs) => eventually(async () => assert.deepEqual(await pcsOf(page, "frame"), pcs));
/** @param {import("playwright-core").Locator} box @param {string} text */
const expectValue = (box, text) => eventually(async () => assert.ok((await box.inputValue()) === text, (await box.inputValue()).slice(-200)));
/** @param {number} rbx */
const dump = (rbx) => `rsp 0x7000\nrip 0x4000d7\n0x7000:\t0x000000000000000${rbx}\t0x00000000004000b1\n`;

/** Pastes with the keyboard, wherever the focus is. @param {Page} page @param {string} text */
async function paste(page, text) {
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.keyboard.press("Control+v");
}

/** Types at the end of the playground's source, and returns all of it. @param {Page} page @param {string} text */
async function append(page, text) {
  await page.getByTestId("source").press("Control+End");
  await page.keyboard.type(text);
  return page.getByTestId("source").inputValue();
}

pageTest("pasting over a stack starts clean, and pasting after it keeps the edits", async ({ page }) => {
  await openFiles(page, CASE);
  await page.getByTestId("overview").getByRole("heading").first().click();
  await paste(page, dump(1));
  await framesBecome(page, ["0x4000d7", "0x4000b1"]);
  const word = page.locator('[data-address="0x7008"]');
  await word.fill("1234");
  await word.press("Enter");

  await click(page, "paste");
  const box = page.getByLabel("A debugger's output");
  await box.press("Control+End");
  await paste(page, "rbp 0x5\n");
  await expectText(page.locator(".stack-paste [role=status]"), /3 registers/);
  await framesBecome(page, ["0x4000d7", "0x1234"]);

  await box.press("Control+a");
  await paste(page, `${dump(2)}rbp 0x5\n`);
  await framesBecome(page, ["0x4000d7", "0x4000b1"]);
  await click(page, "undo");
  await framesBecome(page, ["0x4000d7", "0x1234"]);
  await expectValue(box, `${dump(1)}rbp 0x5\n`);
}, CLIPBOARD);

pageTest("the overview leads to the paste box, where a link broken in its start opens", async ({ page }) => {
  await openFiles(page, fixture("tables/targets/aarch64.so"));
  await click(page, "Paste a stack");
  await page.getByLabel("A debugger's output").focus();
  await paste(page, unwindx("link", CASE, "0x4000d7", "--base", "https://example.org/").replace("#v=", "#\n> v="));
  await expectText(page.getByTestId("function-name"), /^scramble$/);
}, CLIPBOARD);

pageTest("a scenario saved on the example loads with the same frames", async ({ page, scratch }) => {
  await page.getByTestId("frame").nth(2).waitFor();
  const frames = await pcsOf(page, "frame");
  await click(page, "save and load");
  const download = page.waitForEvent("download");
  await click(page, "Save a scenario file");
  await (await download).saveAs(join(scratch, "saved.json"));
  await search(page, "main");
  await openFiles(page, join(scratch, "saved.json"));
  await page.getByRole("button", { name: "modules" }).waitFor();
  await framesBecome(page, frames);
});

pageTest("a reload at once keeps what was typed into the paste box", async ({ page }) => {
  await click(page, "paste");
  await page.getByLabel("A debugger's output").pressSequentially("rip 0x400");
  await page.reload();
  await eventually(async () => assert.deepEqual(await pcsOf(page, "frame"), ["0x400"]));
  await click(page, "paste");
  await expectValue(page.getByLabel("A debugger's output"), "rip 0x400");
});

pageTest("a stack too large for the address bar outlasts a reload", async ({ page }) => {
  const text = largeStack();
  await page.getByTestId("frame").first().waitFor();
  await paste(page, text);
  await expectText(page.getByTestId("problem"), /too large for the address bar/);
  const frames = await pcsOf(page, "frame");
  assert.deepEqual(frames.slice(0, 2), ["0x400253", "0x4003a1"]);
  await page.reload();
  await framesBecome(page, frames);
  assert.equal(await page.evaluate("location.hash.length < 2000"), true);

  await click(page, "paste");
  await expectValue(page.getByLabel("A debugger's output"), text);
}, CLIPBOARD);

pageTest("6 MB of source outlasts a reload at once, and a closed tab", async ({ page, url }) => {
  const text = largeSource();
  await click(page, "Playground");
  await append(page, "# older");
  await page.evaluate(pasteScript("[data-testid=source]", text));
  await page.reload();
  await expectValue(page.getByTestId("source"), text);

  const longer = await append(page, "#");
  await page.reload();
  await expectValue(page.getByTestId("source"), longer);
  await expectText(page.getByTestId("function-name"), /^large$/);

  const other = await page.context().newPage();
  await other.goto(`${url}#v=1&view=playground`);
  await expectValue(other.getByTestId("source"), longer);
  await other.getByTestId("drafts").click();
  await expectText(other.getByTestId("draft"), /^sum_two[^\n]*$/);
});

pageTest("two tabs each keep their own source", async ({ page, url }) => {
  const other = await page.context().newPage();
  await other.goto(url);
  const texts = [];
  for (const tab of [page, other]) await click(tab, "Playground");
  for (const [index, tab] of [page, other].entries()) texts.push(await append(tab, `# tab ${index}`));

  await page.getByTestId("target").selectOption("arm");
  await page.getByTestId("target").selectOption("x86_64");
  await expectValue(page.getByTestId("source"), texts[0]);
  await page.reload();
  await expectValue(page.getByTestId("source"), texts[0]);
  await page.getByTestId("drafts").click();
  await page.getByTestId("draft").click();
  await expectValue(page.getByTestId("source"), texts[1]);
});

pageTest("with the small stores full, a draft goes to the database", async ({ page, url }) => {
  await page.context().addInitScript(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await page.reload();
  await click(page, "Playground");
  const text = await append(page, "# mine");
  const other = await page.context().newPage();
  await other.goto(`${url}#v=1&view=playground`);
  await expectValue(other.getByTestId("source"), text);
  assert.equal(await page.getByTestId("problem").count(), 0);
});

pageTest("with storage off, the text is kept in the tab, and a warning says so", async ({ page }) => {
  await page.addInitScript(() => {
    const get = () => {
      throw new DOMException("denied", "SecurityError");
    };
    for (const store of ["localStorage", "sessionStorage", "indexedDB"]) Object.defineProperty(window, store, { get });
  });
  await page.reload();
  await click(page, "Playground");
  const text = await append(page, "# mine");
  await expectText(page.getByTestId("problem"), /would not store your text/);
  await page.getByTestId("target").selectOption("arm");
  await page.getByTestId("target").selectOption("x86_64");
  await expectValue(page.getByTestId("source"), text);
});

pageTest("Back takes no typing away", async ({ page }) => {
  for (const view of ["Playground", "Frame designer", "Assembly"]) await click(page, view);
  const text = await append(page, "# mine");
  await page.goBack();
  await page.getByTestId("designed").waitFor();
  await click(page, "Playground");
  await expectValue(page.getByTestId("source"), text);
});

pageTest("a frame can be brought back after a preset and a reload", async ({ page }) => {
  for (const view of ["Playground", "Frame designer"]) await click(page, view);
  const name = page.getByLabel("Name of slot 1");
  await name.fill("mine");
  await page.getByRole("group", { name: "Presets" }).getByRole("button").last().click();
  await eventually(async () => assert.match(linkText(page.url()), /^(?![^]*(mine|static link))[^]*frame 1 arm/));
  await page.reload();
  await click(page, "Bring back my frame");
  await expectValue(name, "mine");
});

pageTest("what the first release stored opens whole", async ({ page, url }) => {
  const [source, design] = ["old:\n\t.cfi_startproc\n\tret // é\n\t.cfi_endproc\n", "frame 1 riscv64\n- return-address\n- local 24 mine\n"];
  const stored = { "playground.target": "aarch64", "playground.draft.aarch64": source, "designer.last": "riscv64", "designer.draft.riscv64": design, lessons: " cfa" };
  await page.evaluate((stored) => Object.entries(stored).forEach(([key, text]) => localStorage.setItem(`unwind-explorer.v1.${key}`, text)), stored);
  await page.goto("about:blank");
  await page.goto(url);
  await click(page, "Lessons");
  await page.getByRole("link", { name: /What a CFA is.*done/ }).waitFor();
  for (const view of ["Playground", "Frame designer"]) await click(page, view);
  await expectValue(page.getByLabel("Name of slot 2"), "mine");
  await click(page, "Playground");
  await expectValue(page.getByTestId("source"), source);

  const edited = await append(page, "// more");
  const kept = await page.evaluate(() => Object.entries(localStorage).filter(([key]) => key.includes("playground.draft")));
  assert.deepEqual(kept.map(([, text]) => text), [edited]);
});

pageTest("holding a key in the function list goes on by one function for each press", async ({ page }) => {
  await openFiles(page, libc());
  await search(page, "qsort_r");
  await page.getByTestId("search").press("Escape");
  const selected = page.getByRole("option", { selected: true }).and(page.getByTestId("function"));
  const start = await eventually(async () => {
    assert.ok(Number(await selected.getAttribute("aria-setsize")) > 1000);
    return Number(await selected.getAttribute("aria-posinset"));
  });
  await page.getByRole("listbox").evaluate((list) => {
    for (let press = 0; press < 40; press++) list.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown", repeat: true, bubbles: true }));
  });
  await eventually(async () => assert.equal(await selected.getAttribute("aria-posinset"), String(start + 40)));
});

pageTest("a debug file with its binary's name joins it, and a rebuild replaces it", async ({ page, scratch }) => {
  const open = async (/** @type {string} */ folder, /** @type {string} */ name) => {
    await cp(fixture(`tables/${name}`), join(scratch, folder, "x.so"));
    await openFiles(page, join(scratch, folder, "x.so"));
  };
  await open("lib", "spellings/split-no-tables.so");
  await open("debug", "spellings/split.debug");
  await search(page, "local_helper");
  await expectText(page.locator(".function-heading"), /local_helper.*\.debug_frame/s);
  await page.getByTestId("instruction").first().waitFor();

  await open("x86_64", "targets/x86_64.so");
  await search(page, "saves_registers");
  await expectText(page.getByTestId("instruction").first(), /^push/);
  await open("aarch64", "targets/aarch64.so");
  await expectText(page.getByTestId("overview"), /AArch64/);
  await page.goBack();
  await expectText(page.getByTestId("instruction").first(), /^stp/);
  assert.equal(await page.locator(".file-chip").innerText(), "x.so\nAArch64\n×");
});

pageTest("a long paste with the keyboard replaces the selection, and is kept", async ({ page }) => {
  const text = `large:\n${"\t.byte 1,2,3,4,5,6,7,8,9\n".repeat(40_000)}`;
  await click(page, "Playground");
  await append(page, "# older");
  await page.keyboard.press("Control+a");
  await paste(page, text);
  await expectValue(page.getByTestId("source"), text);
  await page.reload();
  await expectValue(page.getByTestId("source"), text);
}, CLIPBOARD);

pageTest("typing outlasts a reload that crosses a change of address", async ({ page, url }) => {
  await page.waitForURL(/#v=1/);
  const example = page.url();
  await click(page, "Playground");
  const text = await append(page, "# typed");
  await page.waitForURL(/view=playground/);
  await page.waitForTimeout(1000);

  // What Chromium then loads: the address from before, without its state.
  await page.evaluate((older) => history.replaceState(null, "", older), example);
  await page.reload();
  await expectValue(page.getByTestId("source"), text);

  await page.goto("about:blank");
  await page.goto(example.replace(url, `${url}index.html`));
  await expectText(page.getByTestId("function-name"), /copy_block/);
});
