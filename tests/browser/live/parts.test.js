// The page and the worker each come in two parts. Only an optimised site is split.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";

import { eventually, fixture, libc, openFiles, pageTest, pcsOf, search } from "../harness/index.js";
import { siteFolder } from "../harness/paths.js";

/** @type {import("playwright-core").BrowserContextOptions} */
const UNCACHED = { serviceWorkers: "block" };
const isSplit = readdirSync(siteFolder, { recursive: true }).some((name) => name.includes("unwind-worker_rest.wasm"));

const PAGE_REST = "**/unwind-web_rest.wasm";

/** Loads the site, and lists each second part whose download held something up. @param {import("../harness/index.js").Visit} visit */
async function waits({ page, url }) {
  assert.ok(isSplit, "this site is not split: build it without --dev, with binaryen or micromamba on PATH");
  await page.goto("about:blank");
  /** @type {string[]} */
  const names = [];
  page.context().on("request", (request) => request.resourceType() === "xhr" && names.push(request.url().replace(/.*\//, "")));
  await page.goto(url);
  await page.getByTestId("function-mark").first().waitFor();
  return names;
}

pageTest("the first view needs no second part, and a click waits for one that is slow or fails", async (visit) => {
  const { page, faults } = visit;
  await page.context().route(PAGE_REST, (route) => route.fulfill({ status: 503 }));
  const names = await waits(visit);

  await page.getByTestId("share").click();
  await page.getByTestId("share-link").waitFor();
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Playground", exact: true }).click();
  await page.getByTestId("problem").getByText("could not be downloaded").waitFor();
  assert.equal(await page.getByTestId("function-name").innerText(), "copy_block");

  await page.context().unroute(PAGE_REST);
  await page.getByTestId("function-name").getByText("sum_two").waitFor();
  assert.equal(await page.getByTestId("problem").count(), 0);
  assert.ok(!names.includes("unwind-web_rest.wasm"));
  assert.deepEqual(faults.splice(0).filter((fault) => !fault.includes("503")), []);
}, UNCACHED);

pageTest("a library's tables and an edited stack need only the worker's first part, and a core the rest", async (visit) => {
  const [{ page }, names] = [visit, await waits(visit)];
  await openFiles(page, libc());
  await search(page, "malloc+0x20");
  await page.getByTestId("function-name").getByText("malloc").waitFor();
  await page.getByTestId("verdict").first().waitFor();

  const word = page.getByTestId("stack-word").and(page.locator(".hue-ra")).first();
  await word.fill("0x1234");
  await word.press("Enter");
  await eventually(async () => assert.equal((await pcsOf(page, "frame"))[1], "0x1234"));
  assert.ok(!names.includes("unwind-worker_rest.wasm"));

  await openFiles(page, ...["crash.dmp", "editor"].map((name) => fixture(`dumps/minidump/${name}`)));
  await eventually(async () => assert.ok(names.includes("unwind-worker_rest.wasm")));
}, UNCACHED);

pageTest("a second part of the worker that cannot be downloaded is named", async ({ page, url, faults }) => {
  await page.goto("about:blank");
  await page.context().route("**/unwind-worker_rest.wasm", (route) => route.fulfill({ status: 503 }));
  await page.goto(url);
  await openFiles(page, ...["crash.dmp", "editor"].map((name) => fixture(`dumps/minidump/${name}`)));
  await page.getByTestId("problem").getByText(/unwind-worker_rest\.wasm could not be downloaded/).first().waitFor();

  await page.context().close();
  faults.length = 0;
}, UNCACHED);
