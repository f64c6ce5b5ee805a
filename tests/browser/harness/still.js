// For looking at a whole page, where no one element says that it is complete.
//
// Never wait here in order to act: a click or a key that needs a quiet page is a fault of the page.

const QUIET_MS = 500;

/**
 * Calls `look` once the page has stopped changing, and fails if it never does.
 * @template T
 * @param {import("playwright-core").Page} page
 * @param {() => Promise<T>} look
 */
export async function whenStill(page, look, patienceMs = 20_000) {
  const deadline = Date.now() + patienceMs;
  let before = await page.content();
  for (;;) {
    await page.waitForTimeout(QUIET_MS);
    const now = await page.content();
    if (now === before) return look();
    if (Date.now() > deadline) throw new Error(`the page was still changing after ${patienceMs} ms`);
    before = now;
  }
}
