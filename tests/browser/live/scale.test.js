// Very long lists, a very long function and a very large library. Needs cc, readelf and libllvm15.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";

import { DESKTOP, eventually, libc, openFiles, pageTest, pcsOf, search } from "../harness/index.js";
import { buildLargeLibrary } from "../harness/large.js";
import { expectRows, expectText, readelfRows } from "../harness/rows.js";
import { whenStill } from "../harness/still.js";

/** The page may hold only a window of a long list. */
const MOST_ROWS = 200;

/** @param {string} scratch @param {string} source */
function assemble(scratch, source) {
  const path = join(scratch, "long.so");
  execFileSync("cc", ["-shared", "-nostdlib", "-x", "assembler", "-o", path, "-"], { input: source });
  return path;
}

/** @param {string} name @param {string} body */
const define = (name, body) => `.type ${name}, %function\n${name}:\n.cfi_startproc\n${body}\n.cfi_endproc\n.size ${name}, . - ${name}\n`;

/** @param {import("playwright-core").Locator} list @param {number} fraction */
const scroll = (list, fraction) => list.evaluate((node, part) => node.scrollTo(0, part * node.scrollHeight), fraction);

/** Whether the row is inside its list's visible area. @param {import("playwright-core").Locator} list @param {import("playwright-core").Locator} row */
function expectInSight(list, row) {
  return eventually(async () => {
    const [outer, inner] = [await list.boundingBox(), await row.boundingBox()];
    assert.ok(outer && inner && inner.y >= outer.y - 1 && inner.y + inner.height <= outer.y + outer.height + 1);
  });
}

pageTest("a list of 200,000 functions scrolls and is searched", async ({ page, scratch }) => {
  const count = 200_000;
  const source = Array.from({ length: count }, (_, index) => define(`f${index}`, "nop")).join("");
  await openFiles(page, assemble(scratch, source));
  const list = page.getByRole("listbox");
  const item = (/** @type {number} */ index) => list.getByText(`f${index}`, { exact: true });
  await item(0).waitFor();
  await scroll(list, 1);
  await expectInSight(list, item(count - 1));
  await scroll(list, 0.5);
  await item(count / 2).waitFor();
  assert.ok((await page.getByTestId("function").count()) < MOST_ROWS);

  await search(page, "f123456");
  await expectText(page.getByTestId("function-name"), /^f123456$/);
  await page.getByTestId("search").press("Escape");
  await item(123_457).waitFor();
  await expectInSight(list, item(123_456));
});

pageTest("a function of 100,000 instructions scrolls and steps", async ({ page, scratch }) => {
  const body = ".cfi_def_cfa_offset 8\n.rept 10000\n.rept 10\nnop\n.endr\n.cfi_adjust_cfa_offset 8\n.endr";
  await openFiles(page, assemble(scratch, define("long", body)));
  await search(page, "long");
  const grid = page.getByRole("grid");
  await eventually(async () => assert.equal(await grid.getAttribute("aria-rowcount"), "100001"));
  await page.getByTestId("timeline").press("End");
  await expectText(page.getByTestId("sentence"), /\+80000\./);
  await expectInSight(grid, grid.locator('[aria-rowindex="100001"]'));

  await scroll(grid, 0.5);
  await expectText(grid.locator('[aria-rowindex="50002"]'), /\+40008/);
  await expectText(grid.locator("[aria-selected=true]"), /\+80000/);
  assert.ok((await pcsOf(page, "instruction")).length < MOST_ROWS);
});

pageTest("a crowded timeline keeps its highest and lowest depths", async ({ page, scratch }) => {
  const grow = (/** @type {number} */ bytes) => `lea ${-bytes}(%rsp), %rsp\n.cfi_adjust_cfa_offset ${bytes}`;
  const calm = [".rept 1000", grow(-16), grow(16), ".endr"].join("\n");
  const body = [grow(56), calm, grow(64), grow(-64), calm, grow(-64), grow(64), calm, grow(-56)];
  await openFiles(page, assemble(scratch, define("crowded", body.join("\n"))));
  await search(page, "crowded");
  await expectText(page.getByTestId("timeline").locator(".level"), /^128\n[^]*\n0$/);
});

pageTest("a table that changes height keeps the PC in sight, unless the user has scrolled away", async ({ page }) => {
  await openFiles(page, libc());
  await search(page, "qsort_r");
  await expectText(page.getByTestId("verdict"), /agrees/);
  const grid = page.getByRole("grid");
  const resize = async (/** @type {number} */ height) => {
    const before = (await grid.boundingBox())?.height;
    await page.setViewportSize({ ...DESKTOP, height });
    await eventually(async () => assert.notEqual((await grid.boundingBox())?.height, before));
  };
  await resize(1200);
  await grid.locator('[aria-rowindex="20"] .pc').click();
  await resize(850);
  await expectInSight(grid, grid.locator('.virtual-rows [aria-current][aria-rowindex="20"]'));

  await grid.evaluate((node) => node.scrollTo(0, 1500));
  await resize(1000);
  assert.equal(await whenStill(page, () => grid.evaluate((node) => node.scrollTop)), 1500);
});

pageTest("a library of 100 MB shows readelf's rows", async ({ page }) => {
  const run = (/** @type {string} */ name, /** @type {string[]} */ ...args) => execFileSync(name, args, { encoding: "utf8", maxBuffer: 1 << 29 });
  const library = run("cc", "-print-file-name=libLLVM-15.so.1").trim();
  assert.ok(statSync(library).size > 100e6);
  const dump = run("readelf", "-wNF", library);
  const start = run("nm", "-D", library).match(/^(\w+) T LLVMVerifyModule@/m)?.[1];

  await openFiles(page, library);
  await search(page, "LLVMVerifyModule");
  await expectRows(page, readelfRows(dump, BigInt(`0x${start}`)));
});

pageTest("a file that changes on disk says so", async ({ page, scratch }) => {
  const path = join(scratch, "x.so");
  await buildLargeLibrary(path, "nop");
  await openFiles(page, path);
  await page.getByTestId("check-toggle").getByText("Check every function").waitFor();
  await buildLargeLibrary(path, "int3");
  await search(page, "f6000");
  await expectText(page.locator(".function-pane"), /The file has changed; open it again/);
});
