// What is in sight, at the sizes that people's screens have.

import assert from "node:assert/strict";

import { PHONE, eventually, fixture, libc, openFiles, pageTest, search, unwindx } from "./harness/index.js";
import { expectText } from "./harness/rows.js";
import { whenStill } from "./harness/still.js";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").Locator} Locator */

const LAPTOP = { width: 1366, height: 650 };

/** @param {Locator} locator */
const boxOf = async (locator) => (await locator.boundingBox()) ?? assert.fail("it is not on show");

/** Whether all of it is on screen, and inside everything that scrolls. @param {Locator} locator */
function expectInSight(locator) {
  const share = (/** @type {Element} */ element) =>
    new Promise((resolve) => new IntersectionObserver(([entry]) => resolve(entry.intersectionRatio)).observe(element));
  return eventually(async () => assert.ok(Number(await locator.evaluate(share)) > 0.97, String(locator)));
}

pageTest("the columns are resized by pointer and by key, and remember it", async ({ page }) => {
  const widths = async () => Promise.all([".function-list", ".side"].map(async (column) => Math.round((await boxOf(page.locator(column))).width)));
  const usual = await widths();
  const [left, right] = await page.getByRole("separator").all();
  const edge = await boxOf(left);
  await page.mouse.move(edge.x + 2, 400);
  await page.mouse.down();
  await page.mouse.move(350, 420, { steps: 3 });
  await page.mouse.up();
  await right.press("ArrowRight");
  await right.press("ArrowRight");
  await eventually(async () => assert.deepEqual(await widths(), [350, usual[1] - 32]));

  await page.reload();
  await eventually(async () => assert.deepEqual(await widths(), [350, usual[1] - 32]));
  await left.dblclick();
  await right.press("Enter");
  await eventually(async () => assert.deepEqual(await widths(), usual));
});

pageTest("the PC column stays put when the table scrolls sideways", async ({ page }) => {
  await openFiles(page, fixture("tables/targets/aarch64.so"));
  await search(page, "saves_registers");
  await expectText(page.getByTestId("function-name"), /saves_registers/);
  const [grid, row] = [page.getByRole("grid"), page.getByTestId("rule-row").first()];
  const lefts = async () => Promise.all([".pc", ".rule"].map(async (cell) => (await boxOf(row.locator(cell).first())).x));
  const [pc, rule] = await lefts();
  await grid.evaluate((grid) => grid.scrollBy(100, 0));
  await eventually(async () => assert.deepEqual(await lefts(), [pc, rule - 100]));
}, { viewport: { width: 1200, height: 800 } });

pageTest("no \"Set by\" is cut off at 1440 pixels, however many registers are saved", async ({ page, url }) => {
  const expectWhole = async (/** @type {RegExp} */ name) => {
    await expectText(page.getByTestId("function-name"), name);
    await page.locator(".opcode").first().waitFor();
    const cut = await whenStill(page, () => page.getByRole("grid").evaluate((grid) => {
      const isCut = (/** @type {Element} */ opcode) => [grid, opcode.parentElement ?? grid].some((outer) => opcode.getBoundingClientRect().right > outer.getBoundingClientRect().right);
      return [...grid.querySelectorAll(".virtual-rows .opcode")].filter(isCut).map((opcode) => opcode.textContent);
    }));
    assert.deepEqual(cut, []);
  };
  await expectWhole(/copy_block/);
  for (const [file, name] of [[libc(), "qsort_r"], [libc(), "getaddrinfo"], [fixture("tables/targets/aarch64.so"), "medium_frame"]]) {
    await openFiles(page, file);
    await search(page, name);
    await expectWhole(new RegExp(name));
  }
  await page.goto(`${url}#v=1&view=lessons&lesson=arm.rules`);
  await expectWhole(/inner|middle/);
});

pageTest("a C++ or Rust function is listed with its whole name above its scope", async ({ page }) => {
  await openFiles(page, fixture("faults/names/names.a"));
  for (const [typed, name, scope] of [["~Stack", "~Stack()", "Stack"], ["settle", "settle", "Book"]]) {
    await search(page, typed);
    const item = page.getByTestId("function").filter({ hasText: name }).first();
    const [own, outer] = [item.locator(".name"), item.locator(".scope")];
    await eventually(async () => assert.deepEqual([await own.innerText(), await outer.innerText()], [name, scope]));
    for (const line of [own, outer]) await expectInSight(line);
    assert.ok((await boxOf(own)).y < (await boxOf(outer)).y);
  }
});

pageTest("the main job fits a window of 1366 × 650", async ({ page }) => {
  const expectAll = async () => {
    const parts = ["search", "timeline", "sentence", "bytes"].map((part) => page.getByTestId(part));
    const frames = [page.getByTestId("frame").first(), page.getByTestId("frame").nth(1).getByRole("button").first()];
    for (const part of [...parts, ...frames, page.locator(".virtual-rows [aria-current]"), page.locator(".key > .hue-ra").first()]) await expectInSight(part);
  };
  await expectAll();
  await openFiles(page, libc());
  await search(page, "qsort_r+0x20");
  await expectText(page.getByTestId("frame").first(), /qsort_r/);
  await expectAll();
  await page.getByTestId("timeline").press("End");
  await expectAll();
}, { viewport: LAPTOP });

pageTest("on a phone, scrolling over the timeline leaves the PC, and a tap or a drag moves it", async ({ page }) => {
  const timeline = page.getByTestId("timeline");
  await page.getByTestId("frame").first().waitFor();
  const device = await page.context().newCDPSession(page);
  /** Puts a finger down at a fraction of the timeline's width, moves it, and lifts it. @type {(at: number, right: number, down: number) => Promise<void>} */
  const touch = async (at, right, down) => {
    const box = await boxOf(timeline);
    const point = (/** @type {number} */ part) => [{ x: box.x + box.width * at + right * part, y: box.y + 100 + down * part }];
    await device.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: point(0) });
    for (const part of [0.03, 0.3, 0.6, 1]) await device.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: point(part) });
    await device.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  };
  const line = async () => Number(await timeline.getAttribute("aria-valuenow"));
  const start = await line();

  await touch(0.17, 0, 0);
  await eventually(async () => assert.ok((await line()) < start));
  await touch(0.2, 250, 5);
  await eventually(async () => assert.ok((await line()) > start));

  const before = await whenStill(page, line);
  await touch(0.3, 4, -90);
  await eventually(async () => assert.ok((await page.evaluate(() => scrollY)) > 30));
  assert.equal(await whenStill(page, line), before);
}, { viewport: PHONE, hasTouch: true, isMobile: true });

for (const height of [560, 571]) {
  pageTest(`an embedded view ${height} pixels high cuts no row in half`, async ({ url, visitFresh }) => {
    const page = await visitFresh(`${unwindx("link", libc(), "qsort_r+0x80", "--code", "--base", url).trim()}&embed=1`);
    await expectInSight(page.locator(".virtual-rows [aria-current]"));
    await expectInSight(page.getByRole("grid"));
    await expectInSight(page.getByRole("link", { name: "Open in Unwind Explorer" }));
    const cut = await whenStill(page, () => page.getByRole("grid").evaluate((grid) => {
      const edges = [grid.querySelector(".virtual-header") ?? grid, grid].map((part) => part.getBoundingClientRect().bottom);
      const rows = [...grid.querySelectorAll(".virtual-rows > *")].map((row) => row.getBoundingClientRect());
      return rows.filter(({ top, bottom }) => edges.some((edge) => top < edge - 1 && bottom > edge + 1)).length;
    }));
    assert.equal(cut, 0);
  }, { viewport: { width: 760, height } });
}
