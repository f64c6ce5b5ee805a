// Starts Chromium, and opens pages that are watched for errors and foreign requests.

import { chromium } from "playwright-core";

import { findProgram } from "./paths.js";

export const DESKTOP = { width: 1440, height: 900 };
export const PHONE = { width: 390, height: 844 };

export function launchChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome", "chrome"];
  return chromium.launch({
    executablePath: findProgram("CHROMIUM", names),
    // A foreign request is reported below; this keeps it from leaving the machine.
    args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
}

/**
 * Runs in the page. Each message to a worker keeps its turn, but is late by up to `most` ms.
 * @param {number} most
 */
function delayQuestions(most) {
  const post = Worker.prototype.postMessage;
  let last = Promise.resolve();
  Worker.prototype.postMessage = function (message) {
    const due = new Promise((done) => setTimeout(done, Math.random() ** 3 * most));
    last = Promise.all([last, due]).then(() => post.call(this, message));
  };
}

/**
 * A browser profile of its own. `faults` collects uncaught errors, console errors (panics and
 * Content-Security-Policy violations among them) and requests for anything outside `url`.
 * @param {import("playwright-core").Browser} browser
 * @param {string} url
 * @param {string[]} faults
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
export async function watchedContext(browser, url, faults, options) {
  const context = await browser.newContext({ viewport: DESKTOP, ...options });
  if (process.env.LAG) await context.addInitScript(delayQuestions, Number(process.env.LAG));
  context.on("weberror", (error) => faults.push(`uncaught: ${error.error().stack}`));
  context.on("console", (message) => {
    if (message.type() !== "error") return;
    faults.push(`console: ${message.text()} (${message.location().url})`);
  });
  context.on("request", (request) => {
    const isOurs = [url, "blob:", "data:"].some((start) => request.url().startsWith(start));
    if (!isOurs || request.method() !== "GET") {
      faults.push(`foreign request: ${request.method()} ${request.url()}`);
    }
  });
  return context;
}
