// Every other test trusts the harness to notice errors and foreign requests.

import assert from "node:assert/strict";

import { eventually, pageTest } from "./harness/index.js";
import { whenStill } from "./harness/still.js";

pageTest("an uncaught error is a fault", async ({ page, faults }) => {
  await page.evaluate(() => {
    setTimeout(() => {
      throw new Error("planted");
    });
  });
  await eventually(async () => assert.match(faults.join(), /^uncaught: .*planted/s));
  assert.equal(faults.splice(0).length, 1);
});

pageTest("a request outside the site's folder is a fault", async ({ page, faults }) => {
  await page.evaluate(() => fetch("../elsewhere").then((response) => response.status));
  await eventually(async () => {
    assert.match(faults.join(), /foreign request: GET .*\/elsewhere/);
    assert.match(faults.join(), /console: .*404/);
  });
  assert.equal(faults.splice(0).length, 2);
});

pageTest("a page that never gets still fails the test that looks at it", async ({ page }) => {
  await page.evaluate(() => setInterval(() => (document.body.dataset.tick = String(Date.now())), 20));
  await assert.rejects(whenStill(page, async () => assert.fail("it looked"), 1000), /still changing/);
});
