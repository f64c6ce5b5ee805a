// Menus, shortcuts, confirmations, and downloads that fail.

import assert from "node:assert/strict";

import { eventually, fixture, openFiles, pageTest, search } from "./harness/index.js";
import { expectText } from "./harness/rows.js";
import { whenStill } from "./harness/still.js";

/** @typedef {import("playwright-core").Page} Page */

const [ONE, OTHER] = [fixture("tables/targets/x86_64.so"), fixture("tables/targets/aarch64.so")];
const NO_OFFLINE_COPY = /** @type {const} */ ({ serviceWorkers: "block" });

/** @param {Page} page @param {string} name */
const click = (page, name) => page.getByRole("button", { name, exact: true }).click();

pageTest("a double click applies one fix and nothing else", async ({ page }) => {
  await click(page, "Playground");
  const source = page.getByTestId("source");
  await source.fill((await source.inputValue()).replace("\t.cfi_def_cfa %rsp, 8\n", ""));
  await page.getByTestId("apply-fix").first().waitFor();
  const [broken, place] = [await source.inputValue(), await page.getByTestId("derive").boundingBox()];
  await page.getByTestId("apply-fix").first().dblclick({ delay: 150 });

  await expectText(page.getByTestId("verdict"), /^agrees/);
  assert.deepEqual(await whenStill(page, () => page.getByTestId("derive").boundingBox()), place);
  await click(page, "Undo");
  await eventually(async () => assert.equal(await source.inputValue(), broken));
});

for (const [what, pattern, view, ready] of [
  ["the list of lessons", "**/index.md", "Lessons", "lessons"],
  ["a lesson", "**/cfa.md", "Lessons", "frame"],
  ["a lesson's program", "**/cfa.elf", "Lessons", "frame"],
  ["the assembler", "**/unwind-asm-worker_bg.wasm", "Playground", "frame"],
]) {
  pageTest(`a download of ${what} that fails or hangs says so, and can be tried again`, async ({ page, faults }) => {
    let attempts = 0;
    await page.context().route(pattern, (route) => [() => route.abort(), () => {}, () => route.continue()][attempts++]());
    await click(page, view);
    if (pattern.includes("cfa")) await page.getByRole("link", { name: "What a CFA is" }).click();

    await expectText(page.getByTestId("problem"), /could not (be loaded|start)/);
    await click(page, "Try again");
    await expectText(page.locator(".pending [role=status]"), /^(Loading|Starting) the/);
    await eventually(async () => assert.equal(attempts, 2));
    await click(page, "Try again");
    await page.getByTestId(ready).first().waitFor();
    faults.splice(0, Infinity, ...faults.filter((fault) => !/ERR_FAILED|Failed to fetch/.test(fault)));
  }, NO_OFFLINE_COPY);
}

pageTest("/ goes to the search box straight after Open…", async ({ page }) => {
  const chooser = page.waitForEvent("filechooser");
  await page.getByText("Open…").click();
  await (await chooser).setFiles(ONE);
  await page.keyboard.type("/medium_frame\n");
  await expectText(page.getByTestId("function-name"), /^medium_frame$/);
});

pageTest("the files menu closes by itself, and a lone file has a close button", async ({ page }) => {
  await openFiles(page, ONE, OTHER);
  const list = page.locator(".file-list");
  for (const leave of [() => page.keyboard.press("Escape"), () => page.getByTestId("search").click()]) {
    await page.getByTestId("files").click();
    await list.waitFor();
    await leave();
    await list.waitFor({ state: "hidden" });
  }
  await search(page, "nonesuch");
  await expectText(page.getByTestId("problem"), /nonesuch/);
  await page.getByTestId("files").click();
  await click(page, "Close x86_64.so");
  await expectText(page.getByTestId("overview"), /aarch64\.so/);
  assert.deepEqual([await page.getByTestId("search").inputValue(), await page.getByTestId("problem").count()], ["", 0]);
  await click(page, "Close aarch64.so");
  await page.getByText("Drop an ELF file here").waitFor();
});

pageTest("Check says that a file is opening", async ({ page, url }) => {
  await page.goto("about:blank");
  /** @type {Promise<import("playwright-core").Route>} */
  const held = new Promise((resolve) => page.context().route("**/unwind-worker_loader.js", resolve));
  await page.goto(url);
  await click(page, "Check");
  await openFiles(page, ONE);
  await expectText(page.locator(".view"), /^Opening x86_64\.so…$/);
  await (await held).continue();
  await expectText(page.getByTestId("check-status"), /agree/);
}, NO_OFFLINE_COPY);

pageTest("copying an export or the directives is confirmed", async ({ page }) => {
  const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
  await page.getByTestId("export").click();
  await click(page, "Copy: Table as text");
  await page.locator(".function-heading").getByText("Copied.").waitFor();
  assert.match(await clipboard(), /^copy_block/);

  await click(page, "as .cfi directives");
  await click(page, "Copy");
  await page.locator(".directives").getByText("Copied.").waitFor();
  assert.match(await clipboard(), /\.cfi_startproc/);
}, { permissions: ["clipboard-read", "clipboard-write"] });

pageTest("a finding's card names its address and instruction", async ({ page }) => {
  await openFiles(page, fixture("cases/missing-cfi-after-push/case.elf"));
  await search(page, "forgetful");
  await expectText(page.getByTestId("finding-place"), /^At 0x4000ca, after push rbx at 0x4000c9$/);
  await click(page, "0x4000ca");
  await expectText(page.locator("[role=row][aria-current] .pc"), /^0x4000ca$/);
});

pageTest("Encoding starts folded, stays as it was left, and is open in the lesson about it", async ({ page, url }) => {
  const fold = page.getByRole("button", { name: "Encoding" }).first();
  assert.deepEqual([await fold.getAttribute("aria-expanded"), await page.getByTestId("field").count()], ["false", 0]);
  await fold.click();
  await page.reload();
  await page.getByTestId("field").first().waitFor();
  await fold.click();
  await page.getByTestId("field").first().waitFor({ state: "detached" });

  await page.goto(`${url}#v=1&view=lessons&lesson=bytes.opcodes`);
  await page.getByTestId("field").first().waitFor();
});
