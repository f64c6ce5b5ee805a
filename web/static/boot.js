// Starts the page. Trunk writes the hashed names of its two files on this script's element.
const element = /** @type {HTMLElement} */ (document.querySelector("script[data-wasm]"));
const { script = "", wasm } = element.dataset;

/** The engine's answers about the example. The page can do without, by waiting for the worker. */
async function firstAnswers() {
  const response = await fetch(new URL("first-answers.bin", import.meta.url));
  return response.ok ? new Uint8Array(await response.arrayBuffer()) : undefined;
}

try {
  const answers = firstAnswers().catch(() => undefined);
  const { default: start } = await import(new URL(script, document.baseURI).href);
  Object.assign(window, { firstAnswers: await answers });
  await start({ module_or_path: wasm });
} catch (error) {
  const cause = error instanceof Error ? error.message : String(error);
  const message = document.createElement("p");
  message.className = "problem error";
  message.dataset.testid = "problem";
  message.textContent = `Unwind Explorer could not start: ${cause}. Try reloading the page.`;
  document.body.replaceChildren(message);
}

export {};
