// What a browser test imports. One server and one Chromium serve all the tests of a file.

import assert from "node:assert/strict";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { launchChromium, watchedContext } from "./launch.js";
import { repository } from "./paths.js";
import { serveSite } from "./server.js";

export { DESKTOP, PHONE } from "./launch.js";
export { fixture, libc, repository, unwindx } from "./paths.js";

/**
 * @typedef {import("playwright-core").Page} Page
 *
 * @typedef {object} Visit
 * @property {Page} page Has loaded the site.
 * @property {string} url The site's address.
 * @property {string} scratch An empty folder, removed after the test.
 * @property {string[]} faults The test fails unless this ends empty: take out those you expect.
 * @property {(link: string) => Promise<Page>} visitFresh Opens a link in a new browser profile.
 */

const PATIENCE_MS = 30_000;

const start = async () => ({ browser: await launchChromium(), server: await serveSite() });

/** @type {ReturnType<typeof start> | undefined} */
let started;

after(async () => {
  const running = await started;
  running?.server.close();
  await running?.browser.close();
});

/**
 * A test of the site in a new browser profile. On failure a screenshot is left in `target/`.
 * @param {string} name
 * @param {(visit: Visit) => Promise<void>} body
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
export function pageTest(name, body, options) {
  test(name, async (t) => {
    const { browser, server } = await (started ??= start());
    const scratch = await mkdtemp(join(tmpdir(), "unwindx-"));
    t.after(() => rm(scratch, { recursive: true, force: true }));

    /** @type {string[]} */
    const faults = [];
    const visitFresh = async (/** @type {string} */ link) => {
      const context = await watchedContext(browser, server.url, faults, options);
      t.after(() => context.close());
      context.setDefaultTimeout(PATIENCE_MS);
      const page = await context.newPage();
      await page.goto(link);
      return page;
    };

    const page = await visitFresh(server.url);
    try {
      await body({ page, url: server.url, scratch, faults, visitFresh });
    } catch (error) {
      const path = join(repository, "target/screenshots", `${name.replace(/\W+/g, "-")}.png`);
      await page.screenshot({ path }).catch(() => {});
      t.diagnostic([`screenshot: ${path}`, ...faults].join("\n"));
      throw error;
    }
    assert.deepEqual(faults, []);
  });
}

/**
 * Repeats `check` until it stops throwing, because the page draws when the worker answers.
 * @template T
 * @param {() => Promise<T>} check
 */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(50);
    }
  }
}

/** @param {Page} page @param {string[]} paths */
export function openFiles(page, ...paths) {
  return page.getByTestId("open-file").setInputFiles(paths);
}

/**
 * Drags files over the page as the file manager does, which a page's own events cannot.
 * Gives the two ways to end that.
 * @param {Page} page @param {string[]} files
 */
export async function drag(page, ...files) {
  await page.getByTestId("function").first().waitFor();
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  const send = (/** @type {"dragEnter" | "dragOver" | "drop"} */ type, x = 600) =>
    session.send("Input.dispatchDragEvent", { type, x, y: 400, data });

  await send("dragEnter");
  await send("dragOver");
  return { drop: () => send("drop"), leave: () => send("dragOver", -20) };
}

/** Goes to a function, `name+offset` or address. @param {Page} page @param {string} place */
export async function search(page, place) {
  await page.getByTestId("search").fill(place);
  await page.getByTestId("search").press("Enter");
}

/** The `data-pc` of every element with this test id. @param {Page} page @param {string} testId */
export function pcsOf(page, testId) {
  return page.getByTestId(testId).evaluateAll((all) => all.map((one) => one.dataset.pc));
}
