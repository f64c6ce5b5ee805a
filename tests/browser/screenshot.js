// Photographs the built site: light, dark and at phone width.
//
//   node tests/browser/screenshot.js NAME [--file PATH]... [--hash FRAGMENT] [--search PLACE]
//                                         [--click SELECTOR]... [--only light|dark|narrow]

import { join } from "node:path";
import { parseArgs } from "node:util";

import { DESKTOP, PHONE, launchChromium, watchedContext } from "./harness/launch.js";
import { repository } from "./harness/paths.js";
import { serveSite } from "./harness/server.js";
import { whenStill } from "./harness/still.js";

/** @type {Record<string, import("playwright-core").BrowserContextOptions>} */
const LOOKS = {
  light: { colorScheme: "light", viewport: DESKTOP },
  dark: { colorScheme: "dark", viewport: DESKTOP },
  narrow: { colorScheme: "light", viewport: PHONE },
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    file: { type: "string", multiple: true },
    hash: { type: "string" },
    search: { type: "string" },
    click: { type: "string", multiple: true },
    only: { type: "string" },
  },
});

/** @param {import("playwright-core").Page} page */
async function arrange(page) {
  if (values.file) await page.getByTestId("open-file").setInputFiles(values.file);
  if (values.search) {
    await page.getByTestId("search").fill(values.search);
    await page.keyboard.press("Enter");
  }
  for (const selector of values.click ?? []) await page.locator(selector).first().click();
}

const server = await serveSite();
const browser = await launchChromium();
/** @type {string[]} */
const faults = [];
try {
  const context = await watchedContext(browser, server.url, faults);
  const page = await context.newPage();
  await page.goto(server.url + (values.hash?.replace(/^#?/, "#") ?? ""));
  await arrange(page);
  for (const look of values.only ? [values.only] : Object.keys(LOOKS)) {
    await page.emulateMedia({ colorScheme: LOOKS[look].colorScheme });
    await page.setViewportSize(LOOKS[look].viewport ?? DESKTOP);
    const path = join(repository, "target/screenshots", `${positionals[0] ?? "site"}-${look}.png`);
    await whenStill(page, () => page.screenshot({ path, fullPage: look === "narrow" }));
    console.log(path);
  }
} finally {
  for (const fault of faults) console.error(fault);
  await browser.close();
  server.close();
}
