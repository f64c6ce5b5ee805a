// The main flow in Firefox. Playwright drives only its own patched build, so this uses Puppeteer.

import assert from "node:assert/strict";
import { test } from "node:test";

import puppeteer from "puppeteer-core";

import { DESKTOP, eventually, fixture, unwindx } from "../harness/index.js";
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

test("open a file, move the PC, edit the return address, and follow the link", async (t) => {
  const server = await serveSite();
  t.after(server.close);
  const executablePath = findProgram("FIREFOX", ["firefox-esr", "firefox"]);
  const browser = await puppeteer.launch({ browser: "firefox", executablePath, defaultViewport: DESKTOP });
  t.after(() => browser.close());
  /** @type {string[]} */
  const faults = [];
  const visit = async (/** @type {string} */ url) => {
    const page = await (await browser.createBrowserContext()).newPage();
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    await page.goto(url);
    await page.waitForSelector(part("rule-row"));
    return page;
  };
  const at = (/** @type {string} */ place) => JSON.parse(unwindx("at", library, place, "--json"));
  const selectedRow = part("rule-row", "[aria-selected=true]");

  const page = await visit(server.url);
  await (await page.$(`input${part("open-file")}`))?.toElement("input").then((input) => input.uploadFile(library));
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
  assert.deepEqual(faults, []);
});
