// Keeps a copy of the site, so that it works offline after one visit.
//
// The build puts every file but the page itself in a folder named after their contents. So a page
// can only ever load the worker that was built with it, whichever service worker answers.
// `cargo xtask build` fills in the two constants.

const BUILD = "";
/** @type {string[]} */
const FILES = [];

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const PAGE = worker.registration.scope;
/** Sites that share an origin, as on GitHub Pages, share its caches too. */
const PREFIX = `unwind-explorer ${PAGE} `;
/** A network that takes longer than this is as good as none. */
const PATIENCE_MS = 3000;

worker.addEventListener("install", (event) => {
  event.waitUntil(copySite().then(() => worker.skipWaiting()));
});

worker.addEventListener("activate", (event) => {
  event.waitUntil(dropOldCopies().then(() => worker.clients.claim()));
});

worker.addEventListener("fetch", (event) => {
  const { request } = event;
  const [address] = request.url.split(/[?#]/);
  if (request.mode === "navigate" && [PAGE, `${PAGE}index.html`].includes(address ?? "")) {
    event.respondWith(newestPage());
  } else if (request.method === "GET" && address?.startsWith(`${PAGE}app-`)) {
    event.respondWith(caches.match(address).then((copy) => copy ?? fetch(request)));
  }
});

async function copySite() {
  const page = await fetch(PAGE, { cache: "no-cache" });
  if (!page.ok || !(await page.clone().text()).includes(BUILD)) {
    throw new Error("The site changed while it was being copied; the next visit tries again.");
  }
  const cache = await caches.open(PREFIX + BUILD);
  await cache.addAll(FILES);
  await cache.put(PAGE, page);
}

/** The copy before this one stays, for the tabs that are still open on it. */
async function dropOldCopies() {
  const names = await caches.keys();
  const older = names.filter((name) => name.startsWith(PREFIX) && name !== PREFIX + BUILD);
  await Promise.all(older.slice(0, -1).map((name) => caches.delete(name)));
}

/** @returns {Promise<Response>} */
async function newestPage() {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const page = await fetch(PAGE, { cache: "no-cache", redirect: "manual", signal }).catch(() => null);
  if (page && page.status < 500) {
    return page;
  }
  return (await caches.match(PAGE, { cacheName: PREFIX + BUILD })) ?? page ?? Response.error();
}
