// Starts the page. Trunk writes the hashed names of its two files on this script's element.
const element = /** @type {HTMLElement} */ (document.querySelector("script[data-wasm]"));
const { script = "", wasm } = element.dataset;
try {
  const { default: start } = await import(new URL(script, document.baseURI).href);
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
