// The first visit draws its example from recorded answers, before the worker is downloaded.

import assert from "node:assert/strict";

import { DESKTOP, PHONE, eventually, pageTest, pcsOf, search } from "./harness/index.js";
import { whenStill } from "./harness/still.js";

const WORKER = "**/unwind-worker_loader.js";

/** All that is on show. @param {import("playwright-core").Page} page */
async function everything(page) {
  for (const part of ["frame", "verdict", "function-mark"]) await page.getByTestId(part).first().waitFor();
  await page.waitForURL(/#v=1/);
  return whenStill(page, async () => {
    // The order of an element's attributes depends on the order of the answers.
    const elements = await page.locator("body *").evaluateAll((all) =>
      all.map((one) => [one.tagName, ...[...one.attributes].map(({ name, value }) => `${name}=${value}`).sort()].join(" ")),
    );
    return { address: page.url(), text: await page.locator("body").textContent(), elements };
  });
}

for (const viewport of [DESKTOP, PHONE, { width: 2560, height: 1440 }]) {
  pageTest(
    `with no worker, the example is all there at ${viewport.width} pixels`,
    async ({ page, url }) => {
      await page.context().route("**/first-answers.bin", (route) => route.fulfill({ body: "" }));
      await page.goto(url);
      const fromWorker = await everything(page);

      await page.context().unrouteAll();
      await page.context().route(WORKER, () => {});
      await page.goto(url);
      assert.deepEqual(await everything(page), fromWorker);
    },
    { viewport, serviceWorkers: "block" },
  );
}

pageTest(
  "no question of the first view starts the worker early",
  async ({ page, url }) => {
    // Without its long timers the page never starts the worker unasked.
    await page.addInitScript(() => {
      const { setTimeout } = window;
      Object.assign(window, {
        setTimeout: (/** @type {TimerHandler} */ handler, delay = 0) => (delay < 500 ? setTimeout(handler, delay) : 0),
      });
    });
    await page.goto("about:blank");
    await page.goto(url);
    await everything(page);
    assert.equal(page.workers().length, 0);
  },
  { serviceWorkers: "block" },
);

pageTest(
  "what the user asks meanwhile is answered when the worker arrives",
  async ({ page, url }) => {
    await page.goto("about:blank");
    /** @type {Promise<import("playwright-core").Route>} */
    const held = new Promise((resolve) => page.context().route(WORKER, resolve));
    await page.goto(url);
    await page.getByTestId("rule-row").first().waitFor();
    const before = await pcsOf(page, "rule-row");
    await search(page, "main");
    await (await held).continue();
    await eventually(async () => assert.equal(await page.getByTestId("function-name").textContent(), "main"));
    assert.notDeepEqual(await pcsOf(page, "rule-row"), before);
  },
  { serviceWorkers: "block" },
);

pageTest("the Check view lists the example's findings, though the worker ran none of its rounds", async ({ page }) => {
  await page.getByTestId("function-mark").first().waitFor();
  await page.getByRole("navigation").getByRole("button", { name: "Check" }).click();
  await page.getByTestId("finding-item").filter({ hasText: "checksum" }).first().waitFor();
});
