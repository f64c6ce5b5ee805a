// Looks inside a link.

import { inflateSync } from "node:zlib";

/** The link's data, in which typed text stands as it is. @param {string} link */
export function linkText(link) {
  return inflateSync(Buffer.from(link.split("&d=")[1] ?? "", "base64url")).toString();
}
