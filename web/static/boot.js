// Starts the page. Trunk writes the hashed names of its two files on this script's element.
const { script, wasm } = document.querySelector("script[data-wasm]").dataset;
try {
  const { default: start } = await import(new URL(script, document.baseURI));
  await start({ module_or_path: wasm });
} catch (error) {
  const message = document.createElement("p");
  message.className = "problem error";
  message.dataset.testid = "problem";
  message.textContent = `Unwind Explorer could not start: ${error.message}. Try reloading the page.`;
  document.body.replaceChildren(message);
}
