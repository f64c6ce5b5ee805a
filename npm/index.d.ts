import type { Backtrace, Checked, Entry, ErrorKind, Lookup } from "./answers.js";

export type * from "./answers.js";

/** A whole file. It may be compressed. A Node `Buffer` is a `Uint8Array`. */
export type Bytes = Uint8Array | ArrayBuffer;

export interface FileOptions {
  /** Goes in messages, and finds a library that has no build id. */
  name?: string;
}

export interface StackOptions extends FileOptions {
  /** One of the ids in a backtrace's `threads`. Without it, the thread that stopped the program. */
  thread?: number;
}

/** What is thrown when a question has no answer. */
export interface UnwindError extends Error {
  kind: ErrorKind;
}

/** An ELF file, an `ar` archive or a permalink, with the files that go with it. */
export interface Program {
  /** Adds its debug file, or a library that its stacks pass through, or that library's debug file. */
  add(bytes: Bytes, options?: FileOptions): void;
  /** What is wrong with the file, and why it has no tables if it has none. */
  warnings(): string[];
  /** The lines of `unwindx table --json`. */
  table(): Entry[];
  /** What `unwindx at --json` prints for an address, or for `main`, `main+0x12` or `main.c:42`. */
  at(place: string | number | bigint): Lookup;
  /** The findings and the summary of `unwindx check --json`. */
  check(): Checked;
  /** What `unwindx unwind --json` prints for a core file, another dump or a debugger's text. */
  unwind(stack: Bytes | string, options?: StackOptions): Backtrace;
  /** Frees its memory now, and not when it is collected. It answers nothing after this. */
  close(): void;
}

/** The first call also loads the WebAssembly module. */
export function open(bytes: Bytes, options?: FileOptions): Promise<Program>;
