// Starts the worker. Trunk's own loader would not tell the page if the download failed.
/* global importScripts, wasm_bindgen */

importScripts("./rest.js", "./unwind-worker.js");
Reflect.get(self, "rest").url = "./unwind-worker_rest.wasm";
// @ts-expect-error That script declares it.
wasm_bindgen({ module_or_path: "./unwind-worker_bg.wasm" }).catch(reportError);
