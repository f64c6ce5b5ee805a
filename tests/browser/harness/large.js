// Texts that no address bar and no small store can hold, and a file that is read only in part.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";

/** Sixteen hex digits that do not compress. @param {number} seed */
const noise = (seed) => createHash("sha1").update(String(seed)).digest("hex").slice(0, 16);

/** gdb's output for `copy_block` in the example, called from `main`, with 6 MB of stack above. */
export function largeStack() {
  const word = (/** @type {number} */ index) => (index === 0 ? "00000000004003a1" : noise(index));
  const lines = Array.from({ length: 200_000 }, (_, index) => `0x${(0x7ff00000 + 8 * index).toString(16)}:\t0x${word(index)}`);
  return ["rip 0x400253", "rsp 0x7ff00000", ...lines].join("\n");
}

/** A function called `large`, and 6 MB of comments. */
export function largeSource() {
  const comments = Array.from({ length: 6000 }, (_, line) => `# ${Array.from({ length: 64 }, (_, at) => noise(line * 64 + at)).join("")}\n`);
  return `large:\n.cfi_startproc\nret\n.cfi_endproc\n${comments.join("")}`;
}

/** A script that pastes `text` over all that a text area holds. Typing it in would take minutes. @param {string} selector @param {string} text */
export function pasteScript(selector, text) {
  return `((box) => { box.value = ${JSON.stringify(text)}; box.dispatchEvent(new InputEvent("input", { bubbles: true })); })(document.querySelector(${JSON.stringify(selector)}))`;
}

/**
 * Writes a library over `path`, whose size does not depend on the one-byte `instruction` that fills it.
 * It has too many functions to be checked unasked, so its code is read only when it is shown.
 * @param {string} path
 * @param {string} instruction
 */
export async function buildLargeLibrary(path, instruction) {
  const define = (/** @type {string} */ name) => `.type ${name}, %function\n${name}:\n.cfi_startproc\n.rept 63\n${instruction}\n.endr\nret\n.cfi_endproc\n.size ${name}, 64\n`;
  const input = Array.from({ length: 12_000 }, (_, index) => define(`f${index}`)).join("");
  execFileSync("cc", ["-shared", "-nostdlib", "-Wl,--build-id", "-x", "assembler", "-o", `${path}.new`, "-"], { input });
  await writeFile(path, await readFile(`${path}.new`));
}
