// The simulator: example stacks, edits, real stacks, steps and methods.

import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

import { eventually, fixture, libc, openFiles, pageTest, pcsOf, search } from "./harness/index.js";

/** @typedef {import("playwright-core").Page} Page */

// In this fixture, CFA = rsp+16 at 0x4000d7, with rbx at CFA-16 and the return address at CFA-8.
const SCRAMBLED = fixture("cases/register-expressions/case.elf");
const IN_START = "0x4000b1";

const hex = (/** @type {bigint} */ value) => `0x${value.toString(16)}`;

/** @param {Page} page @param {string} name */
const click = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** @param {import("playwright-core").Locator} box @param {string} text */
async function enter(box, text) {
  await box.fill(text);
  await box.press("Enter");
}

/** @param {Page} page @param {(string | undefined)[]} pcs */
function framesBecome(page, pcs) {
  return eventually(async () => assert.deepEqual(await pcsOf(page, "frame"), pcs));
}

/** @param {import("playwright-core").Locator} element @param {RegExp} words */
function says(element, words) {
  return eventually(async () => assert.match(await element.innerText(), words));
}

/** Shows a place's example, and returns its frames. @param {Page} page @param {string} file @param {string} place */
async function showExample(page, file, place) {
  await openFiles(page, file);
  await search(page, place);
  await says(page.getByTestId("frame").first(), new RegExp(`#0 ${place.replace("+", "\\+")}`));
  return pcsOf(page, "frame");
}

/** The box that holds frame 0's return address. @param {Page} page */
async function returnAddressBox(page) {
  const address = await page.getByLabel(/RA →/).first().getAttribute("data-address");
  return page.locator(`[data-testid="stack-word"][data-address="${address}"]`);
}

/** A recorded program, its core, and gdb's frames. @param {string} folder @param {string} scene */
async function recording(folder, scene) {
  const path = (/** @type {string} */ name) => fixture(`stacks/recorded/${folder}/${name}`);
  const lines = gunzipSync(await readFile(path(`${scene}.jsonl.gz`))).toString().trim().split("\n");
  /** @type {{ thread: number, pc: string }[]} */
  const frames = lines.map((line) => JSON.parse(line));
  return { files: [path("program"), path(`${scene}.core.gz`)], frames };
}

pageTest("editing a return address in libc changes frame 1, and undo brings it back", async ({ page }) => {
  const before = await showExample(page, libc(), "qsort_r");
  assert.ok(before.length >= 2);
  const box = await returnAddressBox(page);
  assert.equal(hex(BigInt(await box.inputValue())), before[1]);

  await enter(box, "DEADBEEF");
  await framesBecome(page, [before[0], "0xdeadbeef"]);
  await says(page.getByTestId("stop"), /0xdeadbeef is outside any code/);
  await box.press("Control+z");
  await framesBecome(page, before);
  await click(page, "redo");
  await framesBecome(page, [before[0], "0xdeadbeef"]);
  await click(page, "reset");
  await framesBecome(page, before);
});

pageTest("an example's edits and picked frame stay with its function", async ({ page }) => {
  const other = await showExample(page, libc(), "strtol");
  await search(page, "qsort_r");
  await says(page.getByTestId("frame").first(), /#0 qsort_r/);
  const before = await pcsOf(page, "frame");
  const box = await returnAddressBox(page);
  await enter(box, "0x1234");
  await framesBecome(page, [before[0], "0x1234"]);
  await page.getByTestId("timeline").press("Control+z");
  await framesBecome(page, before);
  await page.getByTestId("timeline").press("Control+y");
  await framesBecome(page, [before[0], "0x1234"]);

  const caller = page.getByTestId("frame").nth(1).getByRole("button").first();
  await caller.click();
  await eventually(async () => assert.equal(await caller.getAttribute("aria-current"), "true"));
  assert.ok(await caller.evaluate((button) => button === document.activeElement));
  await search(page, "strtol");
  await framesBecome(page, other);
  await says(page.locator(".stack-frame.selected"), /#0/);
  await page.goBack();
  await framesBecome(page, [before[0], "0x1234"]);
});

pageTest("a real stack says when the table has moved away from it, and leads back", async ({ page }) => {
  const { files, frames } = await recording("x86_64-bare", "calls");
  await openFiles(page, ...files);
  await framesBecome(page, frames.map((frame) => frame.pc));
  const name = await page.getByTestId("function-name").innerText();
  await search(page, "_start");
  await click(page, "Go to frame 0");
  await says(page.getByTestId("function-name"), new RegExp(`^${name}$`));
  await page.getByRole("button", { name: "Go to frame 0" }).waitFor({ state: "detached" });
});

pageTest("a word takes a name, and text that is no value is kept with its error", async ({ page }) => {
  const [pc] = await showExample(page, SCRAMBLED, "scramble");
  const box = await returnAddressBox(page);
  await enter(box, "0x12345678123456789");
  await says(page.getByTestId("problem"), /does not fit in 8 bytes/);
  await enter(box, "nonesuch");
  await says(page.getByTestId("problem"), /nonesuch/);
  assert.equal(await box.inputValue(), "nonesuch");
  await enter(box, "_start+1");
  await framesBecome(page, [pc, IN_START]);
  assert.equal(await page.getByTestId("problem").count(), 0);
});

pageTest("an example's callers are real call sites, and can be changed and added", async ({ page }) => {
  const { files, frames } = await recording("x86_64-bare", "calls");
  const pcs = await showExample(page, files[0], "variable_frame");
  assert.deepEqual(pcs.slice(1), frames.slice(3, 6).map((frame) => frame.pc));

  await click(page, "callers");
  await click(page, "remove caller 3");
  await framesBecome(page, pcs.slice(0, 3));
  await enter(page.getByLabel("Add a caller"), "calls");
  await framesBecome(page, pcs);
  await enter(page.getByLabel("Caller 1", { exact: true }), "recurse");
  await says(page.getByTestId("frame").nth(1), /#1 recurse\+/);
});

pageTest("stepping shows an expression's stack and lights the slot being read", async ({ page }) => {
  await openFiles(page, fixture("cases/cfa-deref-expression/case.elf"));
  await search(page, "0x4000d7");
  await eventually(async () => assert.equal((await pcsOf(page, "frame"))[0], "0x4000d7"));
  await click(page, "step by step");
  const step = page.getByTestId("step");
  await says(step, /the PC itself is looked up/);
  for (const operation of [/breg7/, /breg2/, /lit3/, /shl/, /plus/, /deref/]) {
    await click(page, "Next");
    await says(step, operation);
  }
  const top = await step.getByRole("listitem").first().innerText();
  assert.equal(BigInt(await page.locator(".lit input").inputValue()), BigInt(top));
  for (const words of [/plus_uconst/, /CFA =/, /other registers/, /return address/, /PC−1/]) {
    await page.keyboard.press("ArrowRight");
    await says(step, words);
  }
  await click(page, "Back");
  await says(step, /Take the return address/);
});

pageTest("a core gives gdb's frames, shows where methods part, and survives saving", async (visit) => {
  const { page, scratch, url, visitFresh } = visit;
  const { files, frames } = await recording("aarch64-bare", "signals");
  const pcs = frames.map((frame) => frame.pc);
  await openFiles(page, ...files);
  await framesBecome(page, pcs);

  await page.getByTestId("frame").nth(1).getByRole("button").click();
  await says(page.getByRole("heading", { name: /^busy/ }), /busy/);
  await click(page, "side by side");
  await says(page.getByTestId("comparison"), /part at frame 1[^]*return address in a register/);

  await click(page, "save and load");
  const download = page.waitForEvent("download");
  await click(page, "Save a scenario file");
  await (await download).saveAs(join(scratch, "saved.json"));
  const other = await visitFresh(url);
  await openFiles(other, files[0], join(scratch, "saved.json"));
  await framesBecome(other, pcs);
});

pageTest("pasted text unwinds, and follows its module's load address", async ({ page }) => {
  await showExample(page, SCRAMBLED, "_start");
  await click(page, "paste");
  const text = "> rsp  0x7ffc0000  0x7ffc0000\n> rip  0x5000d7  0x5000d7\n> 0x7ffc0000:\t0x000000000000002a\t0x00000000005000b1\n";
  await page.getByLabel("A debugger's output").fill(text);
  await framesBecome(page, ["0x5000d7"]);
  await click(page, "modules");
  await enter(page.getByLabel("Load address of case.elf"), "500000");
  await framesBecome(page, ["0x5000d7", "0x5000b1"]);
  await says(page.getByTestId("frame").nth(1), /rbx = 0x2a read from/);

  await click(page, "variables");
  await enter(page.getByLabel("New watch"), "[sp] + 1");
  await says(page.locator(".stack-watches output"), /^0x2b/);
});

pageTest("a raw image of 10,000 frames is walked, and paged", async ({ page, scratch }) => {
  const words = Array.from({ length: 10_000 }, (_, n) => [BigInt(n), n < 9_999 ? 0x4000d8n : BigInt(IN_START)]);
  await writeFile(join(scratch, "stack.bin"), BigUint64Array.from(words.flat()));
  await showExample(page, SCRAMBLED, "scramble");
  await click(page, "save and load");
  const chooser = page.waitForEvent("filechooser");
  await click(page, "Load a raw stack image");
  await (await chooser).setFiles(join(scratch, "stack.bin"));
  await says(page.getByTestId("stop"), /the PC is unknown/);
  await enter(page.getByLabel("Address of the image's first byte"), "0x7f000000");
  await enter(page.getByLabel("Register rsp"), "0x7f000000");
  await enter(page.getByLabel("Register pc"), "0x4000d7");

  await says(page.getByRole("group", { name: "Pages of frames" }), /of 10001/);
  assert.equal(await page.getByTestId("frame").count(), 50);
  await click(page, "last");
  await framesBecome(page, [IN_START]);
  assert.equal(await page.getByLabel("Register rbx").inputValue(), "0x000000000000270f");
});

pageTest("text can be typed into the paste box while it does not yet make sense", async ({ page }) => {
  await page.getByRole("button", { name: "paste", exact: true }).click();
  const box = page.getByLabel("A debugger's output");
  await box.click();
  await page.keyboard.type("r");
  await page.getByTestId("problem").first().waitFor();
  await page.keyboard.type("ip 0x40026e", { delay: 30 });
  assert.equal(await box.inputValue(), "rip 0x40026e");
});
