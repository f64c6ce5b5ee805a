// Starts the worker. Trunk's own loader would not tell the page if the download failed.
/* global importScripts, wasm_bindgen */

importScripts("./unwind-asm-worker.js");
// @ts-expect-error That script declares it.
wasm_bindgen({ module_or_path: "./unwind-asm-worker_bg.wasm" }).catch(reportError);
