// The frame designer: its preset, edits, faults and links.

import assert from "node:assert/strict";

import { eventually, pageTest } from "./harness/index.js";

/** @typedef {import("playwright-core").Page} Page */

/** @param {Page} page @param {RegExp} words */
function expectCode(page, words) {
  return eventually(async () => assert.match(await page.getByTestId("designed").innerText(), words));
}

/** @param {Page} page */
function expectFourFrames(page) {
  return eventually(async () => {
    const frames = await page.getByTestId("frame").allInnerTexts();
    assert.deepEqual(frames.map((text) => /inner|middle|outer|_start/.exec(text)?.[0]), ["inner", "middle", "outer", "_start"]);
  });
}

/** @param {Page} page */
async function openDesigner(page) {
  await page.getByRole("navigation").getByRole("button", { name: "Playground" }).click();
  await page.getByRole("button", { name: "Frame designer" }).click();
}

pageTest("the code follows the slots, and a link carries them", async ({ page, visitFresh }) => {
  await openDesigner(page);
  await expectCode(page, /\.cfi_offset fp, -16\n[^]*\.cfi_offset lr, -20\n[^]*\.cfi_def_cfa fp, 0\n/);
  await expectFourFrames(page);
  await page.getByTestId("verdict").getByText("agrees with the code", { exact: true }).waitFor();
  await page.getByLabel("Bytes in slot 2").fill("40");
  await expectCode(page, /\.cfi_offset fp, -44\n/);
  await page.getByTestId("slot").nth(2).getByRole("radio").check();
  await expectCode(page, /\.cfi_def_cfa fp, 44\n/);
  await eventually(async () => {
    const other = await visitFresh(page.url());
    assert.match(await other.getByTestId("designed").innerText(), /\.cfi_def_cfa fp, 44\n/);
    await expectFourFrames(other);
  });
});

pageTest("each target gives a stack of three frames, and a fault says what to change", async ({ page }) => {
  await openDesigner(page);
  for (const [target, words] of Object.entries({ aarch64: /x29/, riscv64: /sd ra/, x86_64: /%rbp/ })) {
    await page.getByTestId("target").selectOption(target);
    await expectCode(page, words);
    await expectFourFrames(page);
  }
  await page.getByLabel("Move down slot 1").click();
  await eventually(async () => assert.match(await page.getByTestId("problem").innerText(), /the call pushes the return address/));
  await page.getByLabel("Move down slot 1").click();
  await page.getByRole("button", { name: "Open in playground" }).click();
  await eventually(async () => assert.match(await page.getByTestId("source").inputValue(), /call middle/));
});

pageTest("a frame that a preset replaced can be brought back", async ({ page }) => {
  await openDesigner(page);
  const name = page.locator(".designer input[spellcheck]").first();
  await name.fill("mine");
  await page.getByRole("group", { name: "Presets" }).getByRole("button").last().click();
  await page.getByRole("button", { name: "Bring back my frame" }).click();
  await eventually(async () => assert.equal(await name.inputValue(), "mine"));
});

pageTest("a size is a whole number, and its box keeps what is typed", async ({ page }) => {
  await openDesigner(page);
  const size = page.getByLabel("Bytes in slot 2");
  await size.fill("");
  await size.pressSequentially("0x10");
  await expectCode(page, /\.cfi_offset fp, -20\n/);

  await size.fill("1.5");
  await eventually(async () => assert.match(await page.getByTestId("problem").innerText(), /whole number.*still has 16/));
  await size.fill("100");
  await size.press("Home");
  await size.press("Delete");
  await page.keyboard.type("2");
  assert.equal(await size.inputValue(), "200");
  await expectCode(page, /\.cfi_offset fp, -204\n/);
});

pageTest("names are whole and on the stack, and the focus follows a moved slot", async ({ page }) => {
  await openDesigner(page);
  for (const name of ["static link", "temporaries"]) await page.locator(".stack-label").getByText(name, { exact: true }).first().waitFor();
  const boxes = page.locator(".slot input, .slot select");
  assert.equal(await boxes.evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).length), 0);

  await page.getByLabel("Move down slot 2").focus();
  await page.keyboard.press("Enter");
  await page.keyboard.press("Enter");
  await eventually(async () => assert.equal(await page.getByLabel("Name of slot 4").inputValue(), "locals"));
}, { viewport: { width: 1280, height: 720 } });
