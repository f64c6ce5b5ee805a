// For tours of many views, where no one element says that a view is complete.

/** Waits until the page has stopped changing. @param {import("playwright-core").Page} page */
export async function settle(page) {
  let before = "";
  for (let tries = 0; tries < 40 && before !== (before = await page.content()); tries++) {
    await page.waitForTimeout(500);
  }
}
