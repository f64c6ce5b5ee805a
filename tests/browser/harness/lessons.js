// Reads the lessons' files, where gdb wrote the edits and answers.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { eventually, repository } from "./index.js";

/** @typedef {import("playwright-core").Page} Page */

/** The steps of a lesson, or the lessons of the index. @param {string} name */
export function read(name) {
  const text = readFileSync(join(repository, "web/lessons/site", `${name}.md`), "utf8");
  const [, ...steps] = text.replace(/\{([^{}|\n]*)\|[^{}\n]+\}/g, "$1").split("\n## ");
  return steps.map((step) => {
    const field = (/** @type {string} */ key) => step.match(`\n${key}: (.*)`)?.[1] ?? "";
    const choices = step.match(/### Predict\n[^]*### Try/)?.[0].match(/(?<=^- ).*/gm) ?? [];
    return {
      name: step.split(":")[0],
      edit: field("edit").replace(/^run .*/, ""),
      steps: Number(step.match(/\nedit: run (\d+)/)?.[1] ?? 0),
      isWriting: field("target") !== "",
      choices: choices.length,
      right: choices.findIndex((choice) => choice.split(" => ").at(-1) === field("answer")),
      terms: step.match(/(?<=\(term:)[^)]+/g) ?? [],
    };
  });
}

/** @param {Page} page @param {string} slug */
export const stepOnShow = (page, slug) => page.locator(`[data-step="${slug}"]`).waitFor();

/** @param {Page} page @param {string} mark */
export const marked = (page, mark) =>
  eventually(async () => {
    const shown = page.getByTestId("mark");
    assert.equal(await shown.getAttribute("data-mark"), mark, await shown.innerText());
  });

/** The lessons, in their order. */
export const lessons = read("index").filter(({ name }) => name !== "gallery");

/** The directives that follow each instruction of a writing step, from the ABIs. @type {Record<string, Record<string, string>>} */
const DIRECTIVES = {
  push: { "push rbx": "def_cfa_offset 16; offset rbx, -16", "pop rbx": "def_cfa_offset 8; restore rbx" },
  pointer: {
    "push rbp": "def_cfa_offset 16; offset rbp, -16",
    "mov rbp, rsp": "def_cfa_register rbp",
    leave: "def_cfa rsp, 8; restore rbp",
  },
  aarch64: {
    "stp x29, x30, [sp, #-32]!": "def_cfa_offset 32; offset x29, -32; offset x30, -24",
    "str x19, [sp, #16]": "offset x19, -16",
    "ldp x29, x30, [sp], #32": "def_cfa_offset 0; restore x19; restore x29; restore x30",
  },
  riscv: {
    "addi sp, sp, -16": "def_cfa_offset 16",
    "sd ra, 8(sp)": "offset ra, -8",
    "bltz a0, 1f": "remember_state",
    "addi sp, sp, 16": "def_cfa_offset 0; restore ra",
  },
};

/** @param {string} step @param {string} source */
export function solved(step, source) {
  const added = (/** @type {string} */ line) => DIRECTIVES[step][line.trim()]?.split("; ") ?? [];
  const lines = source.split("\n").flatMap((line) => [line, ...added(line).map((it) => `\t.cfi_${it}`)]);
  return lines.join("\n").replace("\n1:", "\n\t.cfi_restore_state\n1:");
}
