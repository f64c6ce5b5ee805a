// Throwing from a stack: the verdict, the steps, and the link.

import assert from "node:assert/strict";
import { join } from "node:path";

import { eventually, openFiles, pageTest, repository, search } from "./harness/index.js";
import { linkText } from "./harness/links.js";

/** @typedef {import("playwright-core").Page} Page */

// The lesson's recorder saw these throws run in gdb.
const PROGRAM = join(repository, "web/lessons/site/programs/throw.elf");
const AT_THROW = join(repository, "tests/fixtures/throws/at-throw.json");

/** @param {import("playwright-core").Locator} element @param {RegExp} words */
function says(element, words) {
  return eventually(async () => assert.match(await element.innerText(), words));
}

/** @param {Page} page @param {string} name */
async function throwType(page, name) {
  await page.getByTestId("throw-type").fill(name);
  await page.getByTestId("throw-type").press("Enter");
}

pageTest("a stack at __cxa_throw shows its verdict, and then each step", async ({ page }) => {
  await openFiles(page, PROGRAM, AT_THROW);
  await says(page.getByTestId("throw-verdict"), /Caught: parse catches it, with catch \(ParseError\)/);

  await page.getByRole("button", { name: "Follow it step by step" }).click();
  await page.getByTestId("throw-stage").filter({ hasText: "has the handler" }).click();
  await says(page.getByTestId("throw-step"), /binary search/);
  await page.getByTestId("timeline").getByText("ParseError", { exact: true }).waitFor();
  for (const title of [/Personality/, /LSDA/, /Call site/, /ParseError is a public base of Truncated/]) {
    await page.getByRole("button", { name: "Next", exact: true }).click();
    await says(page.getByTestId("throw-step"), title);
  }
  const lit = page.locator('[data-testid="lsda-record"][aria-current] > :last-child');
  assert.deepEqual(await lit.allInnerTexts(), ["action", "type"]);

  await page.getByTestId("throw-stage").filter({ hasText: "runs its cleanup" }).click();
  await says(page.locator(".throw-registers"), /rsp = 0x[0-9a-f]+[^]*rdx = 0x0/);
});

pageTest("another type goes elsewhere, and the address bar holds the throw", async ({ page, visitFresh }) => {
  await openFiles(page, PROGRAM, AT_THROW);
  await page.getByTestId("throw").click();
  await eventually(async () => assert.equal(await page.locator('option[value="DiskError"]').count(), 1));
  await throwType(page, "int");
  await says(page.getByTestId("throw-verdict"), /Terminates: no frame has a handler/);
  await throwType(page, "DiskError");
  await says(page.getByTestId("throw-verdict"), /Caught: main catches it/);

  await eventually(async () => assert.match(linkText(page.url()), /"type":"DiskError"/));
  const other = await visitFresh(page.url());
  await says(other.getByTestId("throw-verdict"), /Caught: main catches it/);
  await throwType(other, "ParseError");
  await says(other.getByTestId("throw-verdict"), /Caught: parse catches it/);
});

pageTest("an example stack throws too", async ({ page }) => {
  await openFiles(page, PROGRAM);
  await search(page, "check");
  await says(page.getByTestId("frame").first(), /#0 check/);
  assert.equal(await page.getByTestId("throw-verdict").count(), 0);

  await page.getByTestId("throw").click();
  await throwType(page, "Truncated");
  await says(page.getByTestId("throw-verdict"), /Caught: parse catches it/);
});
