// The explorer's views pass axe-core in both colour schemes, and fit a phone.

import assert from "node:assert/strict";

import axe from "axe-core";

import { PHONE, fixture, openFiles, pageTest } from "./harness/index.js";

/** @typedef {import("./harness/index.js").Page} Page */

/** Shows each view in turn. @param {Page} page @param {(view: string) => Promise<void>} inspect */
async function tour(page, inspect) {
  const click = (/** @type {string} */ name) => page.getByRole("button", { name, exact: true }).first().click();
  await click("bytes");
  await page.getByTestId("field").first().waitFor();
  await page.getByTestId("frame").first().waitFor();
  await inspect("function");
  await click("compare");
  for (const [tab, part] of [["fields", "table.fields"], ["step through", ".stepper"], ["as .cfi directives", ".directives"]]) {
    await click(tab);
    await page.locator(part).first().waitFor();
    await inspect(tab);
  }
  await openFiles(page, fixture("tables/dwarf/stale-index.elf"), fixture("tables/archives/gnu.a"));
  await click("Show its contents");
  await page.getByRole("listitem").first().waitFor();
  await inspect("overview");
  await click("Glossary");
  await page.getByRole("term").first().waitFor();
  await inspect("glossary");
}

for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
  pageTest(`axe-core finds no fault in ${colorScheme} mode`, async ({ page }) => {
    await page.evaluate(axe.source);
    /** @type {string[]} */
    const found = [];
    await tour(page, async (view) => {
      /** @type {import("axe-core").Result[]} */
      const violations = await page.evaluate("axe.run({ resultTypes: ['violations'] }).then((results) => results.violations)");
      found.push(...violations.map(({ id, nodes }) => `${view}: ${id}: ${nodes[0].html}: ${nodes[0].failureSummary}`));
    });
    assert.deepEqual(found, []);
  }, { colorScheme });
}

pageTest("no view is wider than a phone", async ({ page }) => {
  await tour(page, async (view) => {
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.width, view);
  });
}, { viewport: PHONE });
