import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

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
  assert.equal(await page.getByRole("button", { name: /^Not expressible in SFrame/ }).count(), 0);
  await page.getByTestId("ask-sframe").click();
  assert.match(await page.getByTestId("sframe-totals").innerText(), /can express \d,\d{3}/);
});

/** Assembles a library of functions that each push rbx, with these directives after it. @param {string} path @param {Record<string, string>} functions */
async function buildLibrary(path, functions) {
  const define = (/** @type {string[]} */ [name, body]) =>
    `.type ${name}, %function\n${name}: .cfi_startproc\npush %rbx\n${body}\npop %rbx\n.cfi_def_cfa_offset 8\nret\n.cfi_endproc\n.size ${name}, . - ${name}\n`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(`${path}.s`, Object.entries(functions).map(define).join(""));
  execFileSync("cc", ["-g", "-shared", "-nostdlib", "-o", path, `${path}.s`]);
  return path;
}

const RIGHT = ".cfi_def_cfa_offset 16";

pageTest("what breaks calls comes first, and a pattern is listed once", async ({ page, scratch }) => {
  const late = Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`late${n}`, `nop\n${RIGHT}`]));
  await openFiles(page, await buildLibrary(join(scratch, "lib.so"), { ...late, calling: "call *%rdi" }));
  await showCheckView(page);
  const items = page.getByTestId("finding-item");
  await eventually(async () => assert.match((await items.allInnerTexts()).join("|"), /^calling[^|]*at calls[^|]*\|late1[^|]*between calls\s+× 5[^|]*$/));

  await items.nth(1).click();
  await page.locator('[data-testid="impact"][data-impact="between-calls"]').waitFor();
  assert.equal(await page.getByTestId("finding-source").innerText(), "lib.so.s:3");
  await page.getByTestId("finding-group").click();
  await eventually(async () => assert.equal(await items.count(), 5));
});

pageTest("two builds of one name are compared, side by side", async ({ page, scratch }) => {
  const grown = "sub $32, %rsp\n.cfi_def_cfa_offset 48\nadd $32, %rsp\n.cfi_def_cfa_offset 16";
  await openFiles(page, await buildLibrary(join(scratch, "old/lib.so"), { kept: RIGHT, grows: RIGHT, dropped: RIGHT }));
  await page.getByRole("button", { name: "Diff with another build" }).click();
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.getByRole("button", { name: "open another build" }).click()]);
  await chooser.setFiles(await buildLibrary(join(scratch, "new/lib.so"), { grows: `${RIGHT}\n${grown}`, kept: RIGHT }));

  assert.match(await page.getByTestId("diff-summary").innerText(), /1 changed\s+0 added\s+1 removed\s+1 the same/);
  assert.match(await page.getByTestId("diff-item").first().innerText(), /grows[^]*grew from 16 to 48 bytes/);
  await eventually(async () => assert.equal(await page.getByTestId("diff-timeline").count(), 2));

  await page.getByRole("listbox", { name: "Changes" }).press("End");
  await page.getByText("It is not in this build.").waitFor();

  await page.getByRole("button", { name: "swap" }).press("Enter");
  await page.locator(":focus", { hasText: "swap" }).waitFor();
  await page.getByTestId("diff-item").getByText(/from 48 to 16 bytes/).waitFor();
});
