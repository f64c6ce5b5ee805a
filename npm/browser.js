// The entry point for browsers and their bundlers.

import { opener } from "./program.js";

export const open = opener(fetch);
