// Every text box takes typing key by key. live/firefox.test.js does the same in Firefox.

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
