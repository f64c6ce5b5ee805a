// Types into every text box key by key. It uses only what Playwright and Puppeteer have in common.

import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";

import { eventually, fixture } from "./index.js";

/**
 * @typedef {object} Driver
 * @property {(script: string) => Promise<unknown>} evaluate
 * @property {(text: string) => Promise<void>} type
 * @property {(selector: string, path: string) => Promise<void>} upload
 * @property {string} scratch
 *
 * @typedef {object} Box
 * @property {string} selector
 * @property {string} text
 * @property {(driver: Driver) => Promise<void>} [reach] Brings the box on screen.
 * @property {boolean} [needsEnter]
 * @property {[selector: string, words: RegExp]} effect
 */

const part = (/** @type {string} */ id) => `[data-testid=${id}]`;
const labelled = (/** @type {string} */ label) => `[aria-label="${label}"]`;
const all = (/** @type {string} */ selector) => `[...document.querySelectorAll(${JSON.stringify(selector)})]`;

/** @param {Driver} driver @param {string} selector @param {RegExp} words */
function expectText({ evaluate }, selector, words) {
  return eventually(async () => assert.match(String(await evaluate(`${all(selector)}.map((it) => it.textContent).join("\\n")`)), words));
}

/** @param {Driver} driver @param {string[]} names */
async function click({ evaluate }, ...names) {
  for (const name of names) {
    await eventually(() => evaluate(`${all("button")}.find((it) => it.textContent === ${JSON.stringify(name)}).click()`));
  }
}

/** Replaces a box's text, and sees after each key that the box has it and keeps the focus. @param {Driver} driver @param {string} selector @param {string} text */
async function typeInto({ evaluate, type }, selector, text) {
  await eventually(() => evaluate(`(([box]) => { if (box.readOnly) throw new Error("read-only"); box.focus(); box.select(); })(${all(selector)})`));
  const held = async () => String(await evaluate(`JSON.stringify([document.activeElement.matches(${JSON.stringify(selector)}), document.activeElement.value])`));
  for (const [index, key] of [...text].entries()) {
    await type(key);
    assert.deepEqual(JSON.parse(await held()), [true, text.slice(0, index + 1)]);
  }
  return held;
}

/** A stack of 200 frames of `scramble`, whose return address is one word above the stack pointer. @param {Driver} driver */
async function openRawImage(driver) {
  const path = join(driver.scratch, "stack.bin");
  await writeFile(path, BigUint64Array.from(Array.from({ length: 400 }, () => 0x4000d8n)));
  await driver.upload(`input${part("open-file")}`, fixture("cases/register-expressions/case.elf"));
  await typeInto(driver, part("search"), "scramble");
  await driver.type("\n");
  await expectText(driver, part("frame"), /^#0 scramble/);
  await click(driver, "save and load");
  await expectText(driver, ".stack-drawer", /raw stack image/);
  await driver.upload(".stack-drawer input:not([multiple])", path);
  await expectText(driver, part("stop"), /the PC is unknown/);
}

/** @param {Driver} driver @param {Record<string, string>} entries */
async function enterAll(driver, entries) {
  for (const [label, text] of Object.entries(entries)) {
    await typeInto(driver, labelled(label), text);
    await driver.type("\n");
  }
}

const PASTED = "rip 0x50026e\nrsp 0x7000\n0x7000: 0x0000000000000001";
const FIRST_BYTE = "Address of the image's first byte";

/** @type {Record<string, Box>} */
export const BOXES = {
  "the search": { selector: part("search"), text: "read_rec", effect: [part("function"), /^read_record[^\n]*$/] },
  "the glossary's search": {
    reach: (driver) => click(driver, "Glossary"),
    selector: labelled("Find a term"),
    text: "CFA rule",
    effect: [".glossary dt", /^(?![^]*Red zone)[^]+/],
  },
  "a stack word": { selector: `.key > ${part("stack-word")}.hue-ra`, text: "main+0x4", needsEnter: true, effect: [part("frame"), /#1 main\+0x4/] },
  "a register": {
    reach: (driver) => click(driver, "registers"),
    selector: labelled("Register pc"),
    text: "fill+1",
    needsEnter: true,
    effect: [part("frame"), /^#0 fill\+0x1/],
  },
  "a caller": {
    reach: (driver) => click(driver, "callers"),
    selector: labelled("Caller 1"),
    text: "read_all",
    needsEnter: true,
    effect: [part("frame"), /#1 read_all\+/],
  },
  "a watch": {
    reach: (driver) => click(driver, "variables"),
    selector: labelled("New watch"),
    text: "40 + 2",
    needsEnter: true,
    effect: [".stack-watches output", /^0x2a/],
  },
  "the paste box": { reach: (driver) => click(driver, "paste"), selector: ".stack-paste textarea", text: PASTED, effect: [part("frame"), /^#0 0x50026e/] },
  "a load address": {
    async reach(driver) {
      await click(driver, "paste");
      await typeInto(driver, ".stack-paste textarea", PASTED);
      await click(driver, "modules");
    },
    selector: labelled("Load address of reader.elf"),
    text: "0x500000",
    needsEnter: true,
    effect: [part("frame"), /^#0 copy_block\+0x1b/],
  },
  "a raw image's address": {
    async reach(driver) {
      await openRawImage(driver);
      await enterAll(driver, { "Register rsp": "7000", "Register pc": "4000d7" });
    },
    selector: labelled(FIRST_BYTE),
    text: "0x7000",
    needsEnter: true,
    effect: [".stack-pager", /of 201/],
  },
  "the frame's number": {
    async reach(driver) {
      await openRawImage(driver);
      await enterAll(driver, { [FIRST_BYTE]: "7000", "Register rsp": "7000", "Register pc": "4000d7" });
    },
    selector: ".stack-pager input",
    text: "123",
    needsEnter: true,
    effect: [".stack-frame.selected", /^#123 /],
  },
  "the playground": {
    reach: (driver) => click(driver, "Playground"),
    selector: part("source"),
    text: "typed:\n.cfi_startproc\nret\n.cfi_endproc",
    effect: [part("function-name"), /^typed$/],
  },
  "an exercise's question": {
    async reach(driver) {
      await click(driver, "Share this row");
      await expectText(driver, "dialog[open]", /Make an exercise/);
      await click(driver, "Make an exercise");
    },
    selector: "#exercise-question",
    text: "Who called?\nSay why.",
    effect: [part("exercise-reading"), /^The backtrace is copy_block/],
  },
  "a slot's name": { reach: (driver) => click(driver, "Playground", "Frame designer"), selector: labelled("Name of slot 2"), text: "my own data", effect: [part("designed"), /my.own.data/i] },
  "a slot's size": { reach: (driver) => click(driver, "Playground", "Frame designer"), selector: labelled("Bytes in slot 2"), text: "120", effect: [part("designed"), /\.cfi_offset fp, -124\n/] },
};

/** @param {Driver} driver @param {Box} box */
export async function tryBox(driver, { reach, selector, text, needsEnter, effect }) {
  await reach?.(driver);
  const held = await typeInto(driver, selector, text);
  if (needsEnter) await driver.type("\n");
  await expectText(driver, ...effect);
  if (!needsEnter) assert.deepEqual(JSON.parse(await held()), [true, text]);
}
