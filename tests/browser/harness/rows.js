// The rows that readelf gives, and the rows that the page shows, in one form.

import assert from "node:assert/strict";

import { eventually } from "./index.js";

/** @typedef {[pc: string, cfa: string]} Row */

/**
 * The rows of the first FDE that starts at `start`, in the output of `readelf -wF`.
 * @param {string} dump
 * @param {bigint} start
 * @returns {Row[]}
 */
export function readelfRows(dump, start) {
  const fde = dump.split("\n\n").find((entry) => new RegExp(` FDE .* pc=0*${start.toString(16)}\\.\\.`).test(entry));
  assert.ok(fde, `readelf has no FDE at ${start.toString(16)}`);
  const rows = [...fde.matchAll(/^([0-9a-f]+) (\S+\+\d+) /gm)];
  assert.ok(rows.length > 0);
  return rows.map(([, pc, cfa]) => [`0x${BigInt(`0x${pc}`).toString(16)}`, cfa]);
}

/** @param {import("./index.js").Page} page @param {Row[]} expected */
export function expectRows(page, expected) {
  const shown = () =>
    page.getByTestId("rule-row").evaluateAll((rows) => rows.map((row) => [row.dataset.pc, row.querySelector(".rule")?.textContent]));
  return eventually(async () => assert.deepEqual(await shown(), expected));
}

/** Waits until exactly one row is selected, the one that starts at `pc`. @param {import("./index.js").Page} page @param {string} pc */
export function expectSelected(page, pc) {
  const selected = page.locator("[data-testid=rule-row][aria-selected=true]");
  return eventually(async () => assert.deepEqual(await selected.evaluateAll((rows) => rows.map((row) => row.dataset.pc)), [pc]));
}

/** @param {import("playwright-core").Locator} locator @param {RegExp} pattern */
export function expectText(locator, pattern) {
  return eventually(async () => assert.match((await locator.allTextContents()).join("\n"), pattern));
}
