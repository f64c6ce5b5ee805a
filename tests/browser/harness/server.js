// A plain static server on loopback. It keeps the site below the root, as a user's may.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";

import { siteFolder } from "./paths.js";

const PREFIX = "/some/folder/";

/** @type {Record<string, string>} */
const MEDIA_TYPES = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

export async function serveSite(folder = siteFolder) {
  const server = createServer(async (request, response) => {
    // Parsing a URL removes its `..` parts.
    const { pathname } = new URL(request.url ?? "/", "http://127.0.0.1");
    const name = pathname.slice(PREFIX.length) || "index.html";
    const inside = pathname.startsWith(PREFIX);
    const body = inside ? await readFile(join(folder, name)).catch(() => undefined) : undefined;
    const type = MEDIA_TYPES[extname(name)] ?? "application/octet-stream";
    response.writeHead(body ? 200 : 404, { "Content-Type": type }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return {
    url: `http://127.0.0.1:${port}${PREFIX}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
