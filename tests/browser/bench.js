// Measures the built site for `cargo xtask bench`, and prints the figures as JSON.
//
//   node tests/browser/bench.js LIBRARY ADDRESS PROGRAM

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { launchChromium, watchedContext } from "./harness/launch.js";
import { siteFolder } from "./harness/paths.js";
import { serveSite } from "./harness/server.js";

/** @typedef {import("playwright-core").Page} Page */

const [library, address, program] = process.argv.slice(2);
const VISITS = 5;
const INPUTS = 60;
/** Longer than any answer takes, so that an input's last change is seen. */
const QUIET_MS = 250;
/** Between the last digit of a word and Enter. */
const TYPING_MS = 100;

/** @param {number[]} values @param {number} fraction */
function percentile(values, fraction) {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * fraction) - 1];
}

/** Notes, in the page, each press of a key or button, each paint that follows a change, and each long task. @param {Page} page */
function watch(page) {
  return page.evaluateHandle(() => {
    const seen = { pressed: 0, painted: 0, longTasks: 0 };
    for (const input of ["keydown", "pointerdown"]) addEventListener(input, (event) => (seen.pressed = event.timeStamp), true);
    // A message posted from an animation frame arrives once that frame has been painted.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => (seen.painted = performance.now());
    const everything = { subtree: true, childList: true, attributes: true, characterData: true };
    new MutationObserver(() => requestAnimationFrame(() => port2.postMessage(0))).observe(document.body, everything);
    new PerformanceObserver((list) => (seen.longTasks += list.getEntries().length)).observe({ type: "longtask" });
    return seen;
  });
}

/**
 * The time from choosing the file to the paint of the row at `address`. A script in the page
 * enters the address as soon as the file's name shows, so the driver's own delays do not count.
 * @param {Page} page
 */
async function timeToRow(page) {
  const name = library.slice(library.lastIndexOf("/") + 1);
  const timer = await page.evaluateHandle(([name, address]) => {
    const shown = (/** @type {() => unknown} */ condition) =>
      new Promise((resolve) => {
        const observer = new MutationObserver(() => condition() && (observer.disconnect(), resolve(0)));
        observer.observe(document.body, { subtree: true, childList: true, attributes: true, characterData: true });
      });
    const run = async () => {
      await new Promise((resolve) => addEventListener("change", resolve, { capture: true, once: true }));
      const start = performance.now();
      await shown(() => document.body.textContent?.includes(name));
      const search = /** @type {HTMLInputElement} */ (document.querySelector("[data-testid=search]"));
      search.value = address;
      search.dispatchEvent(new InputEvent("input", { bubbles: true }));
      search.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
      await shown(() => document.querySelector(`[data-testid=rule-row][data-pc="${address}"][aria-selected=true]`));
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      return performance.now() - start;
    };
    return { elapsed: run() };
  }, [name, address]);
  await page.getByTestId("open-file").setInputFiles(library);
  return timer.evaluate((timer) => timer.elapsed);
}

/**
 * The 95th percentile of the time from a press to the paint of the last change that it causes.
 * @param {Page} page
 * @param {Awaited<ReturnType<typeof watch>>} seen
 * @param {(index: number) => Promise<void>} input
 */
async function latency(page, seen, input) {
  /** @type {number[]} */
  const times = [];
  for (let index = 0; index < INPUTS; index++) {
    await input(index);
    await page.waitForTimeout(QUIET_MS);
    const time = await seen.evaluate(({ pressed, painted }) => painted - pressed);
    if (time > 0) times.push(time);
  }
  assert(times.length > INPUTS / 2, "most key presses changed nothing on the page");
  return percentile(times, 0.95);
}

/** @param {Page} page @param {Awaited<ReturnType<typeof watch>>} seen */
async function interactions(page, seen) {
  await page.getByTestId("timeline").focus();
  const move = await latency(page, seen, (index) => page.keyboard.press(index % 20 < 10 ? "ArrowRight" : "ArrowLeft"));
  const slot = await page.getByTestId("stack-word").and(page.locator(".hue-ra")).first().getAttribute("data-address");
  const word = page.locator(`[data-testid=stack-word][data-address="${slot}"]`);
  const returnAddress = await word.inputValue();
  const edit = await latency(page, seen, async (index) => {
    await word.fill(index % 2 ? returnAddress : `0x${1000 + index}`);
    await page.waitForTimeout(TYPING_MS);
    await page.keyboard.press("Enter");
  });
  const box = await page.getByTestId("timeline").boundingBox();
  assert(box);
  const jump = await latency(page, seen, (index) => page.mouse.click(box.x + box.width * (0.1 + ((index * 0.37) % 0.85)), box.y + 50));
  await page.getByTestId("search").fill("");
  await page.waitForTimeout(QUIET_MS);
  const keys = [..."getelement", ...Array(10).fill("Backspace")];
  const type = await latency(page, seen, (index) => page.keyboard.press(keys[index % keys.length]));
  return { move, edit, jump, type };
}

/** Steps in `work`, near its start and a million steps on. @param {Page} page @param {Awaited<ReturnType<typeof watch>>} seen */
async function running(page, seen) {
  await page.getByTestId("open-file").setInputFiles(program);
  await page.getByTestId("search").fill("work");
  await page.keyboard.press("Enter");
  await page.getByTestId("run-call").filter({ hasText: "work" }).waitFor();
  await page.getByTestId("run-arguments").fill("40");
  await page.getByTestId("run-call").click();
  await page.waitForTimeout(1000);
  const step = await latency(page, seen, () => page.keyboard.press("s"));
  const back = await latency(page, seen, () => page.keyboard.press("b"));
  await page.keyboard.press("e");
  await page.waitForFunction(() => Number(document.querySelector("[data-step]")?.getAttribute("data-step")) >= 1e6);
  await page.keyboard.press("p");
  await page.waitForTimeout(1000);
  return { step, back, farBack: await latency(page, seen, () => page.keyboard.press("b")) };
}

/** A source of 2,000 lines, in whose middle function a directive is changed. @param {Page} page @param {Awaited<ReturnType<typeof watch>>} seen */
async function keystroke(page, seen) {
  const body = ["push %rbx", ".cfi_def_cfa_offset 16", ".cfi_offset %rbx, -16", ...Array(11).fill("add %rdi, %rbx"), "pop %rbx", ".cfi_def_cfa_offset 8", "ret"];
  const text = Array.from({ length: 100 }, (_, index) => [`f${index}:`, ".cfi_startproc", ...body, ".cfi_endproc\n"].join("\n\t")).join("");
  await page.getByRole("button", { name: "Playground", exact: true }).click();
  const source = page.getByTestId("source");
  await source.fill(text);
  await page.getByTestId("source-function").nth(99).waitFor();

  const digit = text.indexOf("16", text.indexOf("f50:")) + 1;
  return latency(page, seen, async (index) => {
    // Long enough for the check that follows a pause.
    await page.waitForTimeout(2 * QUIET_MS);
    await source.evaluate((/** @type {HTMLTextAreaElement} */ area, at) => area.setSelectionRange(at, at + 1), digit);
    await page.keyboard.press(index % 2 ? "6" : "8");
  });
}

/** Wasm memory never shrinks, so its size is its peak. @param {Page} page */
async function workerMegabytes(page) {
  const [worker] = page.workers();
  return Number(await worker.evaluate("wasm_bindgen().then((wasm) => wasm.memory.buffer.byteLength)")) / 1e6;
}

/** @param {Set<string>} names */
function gzippedKilobytes(names) {
  const size = (/** @type {string} */ name) => gzipSync(readFileSync(join(siteFolder, name || "index.html")), { level: 9 }).length;
  return [...names].reduce((sum, name) => sum + size(name), 0) / 1e3;
}

const server = await serveSite();
const browser = await launchChromium();
/** @type {string[]} */
const faults = [];

async function firstVisit() {
  const context = await watchedContext(browser, server.url, faults, { serviceWorkers: "block" });
  /** @type {import("playwright-core").Request[]} */
  const requests = [];
  context.on("requestfinished", (request) => requests.push(request));
  await context.addInitScript(() => {
    const note = () => Object.assign(window, { shownAt: Date.now() });
    const observer = new MutationObserver(() => {
      if (!document.querySelector("[data-testid=rule-row]")) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(note));
    });
    observer.observe(document, { subtree: true, childList: true });
  });
  const page = await context.newPage();
  await page.goto(server.url);
  const shownAt = Number(await (await page.waitForFunction(() => Reflect.get(window, "shownAt"))).jsonValue());
  await page.waitForTimeout(2000);
  const early = requests.filter((request) => request.timing().startTime <= shownAt);
  const kilobytes = (/** @type {typeof requests} */ some) => gzippedKilobytes(new Set(some.map((request) => request.url().slice(server.url.length))));
  const worker = () => kilobytes(requests.filter((request) => request.url().includes("/unwind-worker")));
  return { page, download: kilobytes(early), worker, seen: await watch(page) };
}

try {
  const opens = [];
  for (let visit = 0; visit < VISITS; visit++) {
    const { page } = await firstVisit();
    opens.push(await timeToRow(page));
    await page.context().close();
  }
  const { page, download, worker, seen } = await firstVisit();
  await timeToRow(page);
  await page.waitForTimeout(1000);
  const figures = {
    open: percentile(opens, 0.5),
    ...(await interactions(page, seen)),
    longTasks: await seen.evaluate(({ longTasks }) => longTasks),
    memory: await workerMegabytes(page),
    download,
    worker: worker(),
    ...(await running(page, seen)),
    keystroke: await keystroke(page, seen),
  };
  assert.deepEqual(faults, []);
  console.log(JSON.stringify(figures));
} finally {
  await browser.close();
  server.close();
}
