// Starts the page. Trunk writes the names of its two files on this script's element.

import "./rest.js";

/** By then the first example has been drawn. */
const HEAD_START_MS = 300;

const rest = Object.assign(Reflect.get(self, "rest"), { url: new URL("unwind-web_rest.wasm", import.meta.url).href });
const element = /** @type {HTMLElement} */ (document.querySelector("script[data-wasm]"));
const { script = "", wasm } = element.dataset;

/** The engine's answers about the example. The page can do without, by waiting for the worker. */
async function firstAnswers() {
  const response = await fetch(new URL("first-answers.bin", import.meta.url));
  return response.ok ? new Uint8Array(await response.arrayBuffer()) : undefined;
}

// A call that is cut short leaves the page's state unusable.
rest.onFailure = giveUp;

/** @param {unknown} error */
function giveUp(error) {
  const cause = error instanceof Error ? error.message : String(error);
  const message = document.createElement("p");
  message.className = "problem error";
  message.dataset.testid = "problem";
  message.textContent = `Unwind Explorer could not start: ${cause}. Try reloading the page.`;
  document.body.replaceChildren(message);
}

try {
  const answers = firstAnswers().catch(() => undefined);
  const showsExample = !location.hash && !location.search && history.state === null;
  const whole = showsExample || rest.fetchAhead();
  const { default: start } = await import(new URL(script, document.baseURI).href);
  Object.assign(window, { firstAnswers: await answers });
  await whole;
  await start({ module_or_path: wasm });

  if (showsExample) setTimeout(rest.fetchAhead, HEAD_START_MS);
} catch (error) {
  giveUp(error);
}
