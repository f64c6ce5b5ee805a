// Checks what JavaScript passes in, and hands it to the WebAssembly module.

/** @import { Bytes, Program, open } from "./index.js" */

// @ts-expect-error `cargo xtask dist` writes it.
import start, { Opened } from "./engine.js";

/**
 * @param {(url: URL) => Promise<Response | Uint8Array>} load
 * @returns {typeof open}
 */
export function opener(load) {
  /** @type {Promise<unknown> | undefined} */
  let started;

  return async (bytes, { name = "the program" } = {}) => {
    const contents = bytesOf(bytes);
    started ??= start({ module_or_path: load(new URL("./engine_bg.wasm", import.meta.url)) });
    try {
      await started;
    } catch (error) {
      // The next call tries the download again.
      started = undefined;
      throw error;
    }
    return program(new Opened(String(name), contents));
  };
}

/**
 * @param {Opened} opened
 * @returns {Program}
 */
function program(opened) {
  let isClosed = false;
  const engine = () => {
    if (isClosed) throw new TypeError("this program has been closed");
    return opened;
  };

  return {
    add: (bytes, { name = "(unnamed)" } = {}) => engine().add(String(name), bytesOf(bytes)),
    warnings: () => engine().warnings(),
    table: () => engine().table(),
    at: (place) => engine().at(spelled(place)),
    check: () => engine().check(),
    unwind(stack, { name = "the stack", thread } = {}) {
      if (thread !== undefined && (typeof thread !== "number" || thread !== thread >>> 0)) {
        throw new TypeError(`a thread's id is a number from \`threads\`, and not the ${typeof thread} ${thread}`);
      }
      const bytes = typeof stack === "string" ? new TextEncoder().encode(stack) : bytesOf(stack);
      return engine().unwind(String(name), bytes, thread);
    },
    close() {
      if (!isClosed) opened.free();
      isClosed = true;
    },
  };
}

/** @param {Bytes} bytes */
function bytesOf(bytes) {
  if (ArrayBuffer.isView(bytes)) return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  if (bytes instanceof ArrayBuffer) return new Uint8Array(bytes);
  throw new TypeError("give the file's contents, as a Uint8Array or an ArrayBuffer");
}

/** @param {string | number | bigint} place */
function spelled(place) {
  if (typeof place === "string") return place;
  const isExact = typeof place === "bigint" || Number.isSafeInteger(place);
  if (isExact && place >= 0) return `0x${place.toString(16)}`;
  throw new TypeError(`${place} is no exact address; give a string or a bigint`);
}
