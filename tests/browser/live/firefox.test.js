// The main flow, every text box, and what Firefox does in its own way.
// Playwright drives only its own patched build, so this uses Puppeteer.

import assert from "node:assert/strict";
import { mkdtemp, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach, test } from "node:test";

import puppeteer from "puppeteer-core";

import { BOXES, tryBox } from "../harness/boxes.js";
import { DESKTOP, eventually, fixture, unwindx } from "../harness/index.js";
import { buildLargeLibrary, largeSource, pasteScript } from "../harness/large.js";
import { findProgram } from "../harness/paths.js";
import { serveSite } from "../harness/server.js";

const library = fixture("tables/targets/x86_64.so");

/** @param {string} id @param {string} [rest] */
const part = (id, rest = "") => `[data-testid=${id}]${rest}`;

/** @param {import("puppeteer-core").Page} page @param {string} selector */
const pcsOf = (page, selector) => page.$$eval(selector, (all) => all.map((one) => one.getAttribute("data-pc")));

/** @param {import("puppeteer-core").Page} page @param {string} selector @param {string} text */
async function enter(page, selector, text) {
  await page.$eval(selector, (input) => {
    if (!(input instanceof HTMLInputElement)) throw new Error("not an input");
    input.focus();
    input.select();
  });
  await page.keyboard.type(`${text}\n`);
}

/** @param {import("puppeteer-core").Page} page @param {string} selector @param {string} path */
async function upload(page, selector, path) {
  await (await page.waitForSelector(selector))?.toElement("input").then((input) => input.uploadFile(path));
}

const server = await serveSite();
const scratch = await mkdtemp(join(tmpdir(), "unwindx-"));
const executablePath = findProgram("FIREFOX", ["firefox-esr", "firefox"]);
const browser = await puppeteer.launch({ browser: "firefox", executablePath, defaultViewport: DESKTOP });
/** @type {string[]} */
const faults = [];
/** @type {import("puppeteer-core").BrowserContext[]} */
const profiles = [];

afterEach(async () => {
  for (const profile of profiles.splice(0)) await profile.close();
  assert.deepEqual(faults.splice(0), []);
});

after(async () => {
  server.close();
  await browser.close();
  await rm(scratch, { recursive: true });
});

/** @param {string} url */
async function visit(url) {
  const profile = await browser.createBrowserContext();
  profiles.push(profile);
  const page = await profile.newPage();
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  await page.goto(url);
  await page.waitForSelector(part("rule-row"));
  return page;
}

test("open a file, move the PC, edit the return address, and follow the link", async () => {
  const at = (/** @type {string} */ place) => JSON.parse(unwindx("at", library, place, "--json"));
  const selectedRow = part("rule-row", "[aria-selected=true]");

  const page = await visit(server.url);
  await upload(page, part("open-file"), library);
  await page.waitForFunction(() => document.body.textContent?.includes("x86_64.so"));
  await enter(page, part("search"), "saves_registers");
  const [first] = at("saves_registers").rows;
  await eventually(async () => assert.deepEqual(await pcsOf(page, selectedRow), [first.start]));

  // The function starts with a push, so one instruction on is the next row.
  await page.focus(part("timeline"));
  await page.keyboard.press("ArrowRight");
  await eventually(async () => assert.deepEqual(await pcsOf(page, selectedRow), [first.end]));
  await eventually(async () => assert.equal((await pcsOf(page, part("frame")))[0], first.end));

  const [, caller] = await pcsOf(page, part("frame"));
  const slot = await page.$$eval(`input${part("stack-word")}`, (words, caller) => {
    const holds = (/** @type {string} */ hex) => BigInt(`0x${hex.replace(/^0x/, "") || 0}`) === BigInt(caller ?? "");
    return words.filter((word) => word instanceof HTMLInputElement).find((word) => holds(word.value))?.dataset.address;
  }, caller);
  const other = at("medium_frame+8").rows[0].end;
  await enter(page, part("stack-word", `[data-address="${slot}"]`), other);
  await eventually(async () => assert.equal((await pcsOf(page, part("frame")))[1], other));

  // The address bar follows an edit after a moment.
  await eventually(async () => {
    const linked = await visit(await page.evaluate(() => location.href));
    await linked.waitForSelector(part("frame"));
    assert.deepEqual((await pcsOf(linked, part("frame"))).slice(0, 2), [first.end, other]);
  });
});

for (const [name, box] of Object.entries(BOXES)) {
  test(`${name} takes typing key by key`, async () => {
    const page = await visit(server.url);
    /** @type {import("../harness/boxes.js").Driver} */
    const driver = {
      evaluate: (script) => page.evaluate(script),
      type: (text) => page.keyboard.type(text),
      upload: (selector, path) => upload(page, selector, path),
      scratch,
    };
    await tryBox(driver, box);
  });
}

test("a file that is rebuilt to the same size says so, and shows none of the new code", async () => {
  const path = join(scratch, "x.so");
  await buildLargeLibrary(path, "nop");
  const [page, { size }] = [await visit(server.url), await stat(path)];
  await upload(page, part("open-file"), path);
  await page.waitForSelector(part("check-toggle"));
  await buildLargeLibrary(path, "int3");
  assert.equal((await stat(path)).size, size);

  await enter(page, part("search"), "f6000");
  await page.waitForFunction(() => document.querySelector(".function-pane")?.textContent?.includes("The file has changed; open it again"));
  assert.deepEqual(await pcsOf(page, part("instruction")), []);
  assert.doesNotMatch(await page.$eval(".function-pane", (pane) => pane.textContent ?? ""), /the browser says/, "Firefox did not notice");
});

test("6 MB of source outlasts a reload", async () => {
  const [page, text] = [await visit(server.url), largeSource()];
  await page.locator("::-p-text(Playground)").click();
  await page.waitForSelector(part("source"));
  await page.evaluate(pasteScript(part("source"), text));
  await page.waitForFunction(() => document.querySelector("[data-testid=function-name]")?.textContent === "large");
  await page.reload();
  await page.waitForFunction((length) => document.querySelector("textarea")?.value.length === length, {}, text.length);
  assert.ok((await page.$eval("textarea", (box) => box.value)) === text);
});
