// Starts the page. Trunk writes the names of its two files on this script's element.

import "./rest.js";

/** By then the first example has been drawn. */
const HEAD_START_MS = 300;
const RETRY_MS = 2000;

const element = /** @type {HTMLElement} */ (document.querySelector("script[data-wasm]"));
const { script = "", wasm } = element.dataset;
const rest = Object.assign(Reflect.get(self, "rest"), { url: new URL("unwind-web_rest.wasm", import.meta.url).href });

/** @param {string} text */
function problem(text) {
  const message = document.createElement("p");
  message.className = "problem error";
  message.dataset.testid = "problem";
  message.textContent = text;
  return message;
}

/** The engine's answers about the example. The page can do without, by waiting for the worker. */
async function firstAnswers() {
  const response = await fetch(new URL("first-answers.bin", import.meta.url));
  return response.ok ? new Uint8Array(await response.arrayBuffer()) : undefined;
}

async function loadRest() {
  const notice = problem("Part of the page could not be downloaded. It is being tried again, and then your clicks take effect.");
  notice.classList.add("afloat");
  while (!(await rest.load().then(() => true, () => false))) {
    document.documentElement.append(notice);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
  notice.remove();
  document.documentElement.ariaBusy = null;
  Reflect.deleteProperty(window, "awaitRest");
}

/** @type {Promise<void> | undefined} */
let loading;
const fetchRest = () => (loading ??= loadRest());

/** For the page to call before it acts on the user's first input. It is gone once there is no need. */
function awaitRest() {
  document.documentElement.ariaBusy = "true";
  return fetchRest();
}

try {
  Object.assign(window, { awaitRest });
  const answers = firstAnswers().catch(() => undefined);
  const showsExample = !location.hash && !location.search && history.state === null;
  const whole = showsExample || fetchRest();

  const { default: start } = await import(new URL(script, document.baseURI).href);
  Object.assign(window, { firstAnswers: await answers });
  await whole;
  await start({ module_or_path: wasm });
  setTimeout(fetchRest, HEAD_START_MS);
} catch (error) {
  const cause = error instanceof Error ? error.message : String(error);
  document.body.replaceChildren(problem(`Unwind Explorer could not start: ${cause}. Try reloading the page.`));
}
