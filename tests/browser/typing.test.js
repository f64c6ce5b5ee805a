// Every text box takes typing key by key. live/firefox.test.js does the same in Firefox.

import assert from "node:assert/strict";

import { BOXES, tryBox } from "./harness/boxes.js";
import { pageTest } from "./harness/index.js";

for (const [name, box] of Object.entries(BOXES)) {
  pageTest(`${name} takes typing key by key`, ({ page, scratch }) => {
    /** @type {import("./harness/boxes.js").Driver} */
    const driver = {
      evaluate: (script) => page.evaluate(script),
      type: (text) => page.keyboard.type(text),
      upload: (selector, path) => page.locator(selector).setInputFiles(path),
      scratch,
    };
    return tryBox(driver, box);
  });
}

pageTest("a box keeps the focus when a note appears below it", async ({ page }) => {
  await page.getByRole("button", { name: "paste", exact: true }).click();
  const pasted = page.getByLabel("A debugger's output");
  await pasted.fill("rip 0x50026e\nrsp 0x7000\n");
  await page.locator(".stack-paste").getByText("2 registers").waitFor();
  await page.getByRole("button", { name: "modules" }).click();
  const box = page.getByLabel("Load address of reader.elf");
  await box.fill("0x50");

  // As when the answer to the last key in the paste box is late.
  await pasted.evaluate((/** @type {HTMLTextAreaElement} */ area) => {
    area.dispatchEvent(new InputEvent("beforeinput", { bubbles: true }));
    area.value += "0x7000: 0x0000000000000001";
    area.dispatchEvent(new InputEvent("input", { bubbles: true }));
  });
  await page.locator(".stack-drawer").getByText("8 bytes of memory").waitFor();
  await page.keyboard.type("0000");
  assert.equal(await box.inputValue(), "0x500000");
});
