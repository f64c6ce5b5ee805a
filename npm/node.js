// The entry point for Node, whose `fetch` reads no files.

import { readFile } from "node:fs/promises";

import { opener } from "./program.js";

export const open = opener(readFile);
