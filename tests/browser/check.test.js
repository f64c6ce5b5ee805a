import assert from "node:assert/strict";
import { eventually, fixture, libc, openFiles, pageTest, pcsOf, search } from "./harness/index.js";

const WRONG = "cases/missing-cfi-after-push/case.elf";

/** @param {import("playwright-core").Page} page */
function showCheckView(page) {
  return page.locator(".top-bar").getByText("Check", { exact: true }).click();
}

pageTest("a wrong table is marked in the list, and explained beside its code", async ({ page }) => {
  await openFiles(page, fixture(WRONG));
  const marked = page.getByTestId("function").filter({ hasText: "forgetful" });
  await marked.getByText("1 error").click();
  await page.getByTestId("verdict").getByText("disagrees with the code").waitFor();
  assert.match(await page.getByTestId("finding").innerText(), /after push rbx the CFA is rsp\+24/);
  assert.match(await page.getByTestId("fix").first().innerText(), /\.cfi_adjust_cfa_offset 8/);
  await page.getByTestId("timeline").locator(".overlay.wrong").getByText(".eh_frame").waitFor();
  await page.getByTestId("timeline").press("ArrowRight");
  await page.getByTestId("timeline").press("ArrowRight");
  await page.getByTestId("timeline").getByText("CFA = rsp+16 · true CFA = rsp+24 · depth 24").waitFor();

  await search(page, "_start");
  await page.getByTestId("verdict").getByText("agrees with the code", { exact: true }).waitFor();
  assert.equal(await page.getByTestId("finding").count(), 0);
});

pageTest("one click shows the walk going wrong", async ({ page }) => {
  await openFiles(page, fixture(WRONG));
  await showCheckView(page);
  await page.getByTestId("finding-item").first().click();
  await page.getByTestId("show-walk").click();
  // The table takes the saved rbp, which the sample gives this value, for the return address.
  await eventually(async () => {
    assert.deepEqual((await pcsOf(page, "frame")).slice(0, 2), ["0x4000ca", "0xca110006"]);
  });
});

pageTest("findings are filtered by kind and chosen by keyboard", async ({ page }) => {
  await openFiles(page, fixture(WRONG));
  await showCheckView(page);
  await eventually(async () => {
    assert.deepEqual((await pcsOf(page, "finding-item")).slice(0, 2), ["0x4000ca", "0x4000d2"]);
  });
  await page.getByRole("button", { name: /^No unwind data/ }).click();
  await eventually(async () => assert.deepEqual(await pcsOf(page, "finding-item"), ["0x4000d2"]));
  await page.getByRole("listbox", { name: "Findings" }).press("ArrowDown");
  await page.getByTestId("function-name").getByText("no_fde").waitFor();
});

pageTest("a whole-file check can be cancelled and resumed", async ({ page }) => {
  await openFiles(page, libc());
  const [status, toggle] = [page.getByTestId("check-status"), page.getByTestId("check-toggle")];
  // The check may be over in a second, so the page itself clicks as soon as it can.
  await page.waitForFunction(() => {
    const button = document.querySelector('[aria-busy="true"] [data-testid="check-toggle"]');
    if (!(button instanceof HTMLElement) || !document.querySelector(".tallies")) return false;
    button.click();
    return true;
  });
  await toggle.getByText("Resume").click();
  await toggle.waitFor({ state: "detached", timeout: 120_000 });
  assert.match(await status.innerText(), /^\d,\d{3} agree/);
  assert.match(await page.getByTestId("sframe-totals").innerText(), /can express \d,\d{3}/);
});
