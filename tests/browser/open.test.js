// `unwindx open` serves the site and one file, on loopback, and nothing else.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";

import { fixture, unwindx } from "./harness/index.js";
import { launchChromium, watchedContext } from "./harness/launch.js";
import { repository, siteFolder, unwindxPath } from "./harness/paths.js";

const library = fixture("tables/targets/x86_64.so");

/** Starts the server until the test ends. @param {import("node:test").TestContext} t @param {string[]} args */
async function serve(t, ...args) {
  const server = spawn(unwindxPath, ["open", "--site", siteFolder, ...args], { stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => server.kill());
  for await (const line of createInterface(server.stdout)) return new URL(line);
  throw new Error("unwindx open printed no URL");
}

/** Sends `path` as it is, which `fetch` would tidy. @param {URL} url @param {import("node:http").RequestOptions} options */
async function ask(url, options) {
  const [response] = await once(request({ host: url.hostname, port: url.port, ...options }).end(), "response");
  return { status: response.statusCode, body: await buffer(response) };
}

test("the page opens with the file loaded, at the place asked for", async (t) => {
  const name = "a b&c#é%.so";
  const file = join(repository, "target", name);
  copyFileSync(library, file);
  t.after(() => rmSync(file));
  const url = await serve(t, file, "saves_registers+0x8");
  const { start } = JSON.parse(unwindx("at", library, "saves_registers+0x8", "--json")).rows[0];

  const browser = await launchChromium();
  t.after(() => browser.close());
  /** @type {string[]} */
  const faults = [];
  const page = await (await watchedContext(browser, url.origin + url.pathname, faults)).newPage();
  await page.goto(url.href);
  await page.locator(`[data-testid=rule-row][data-pc="${start}"][aria-selected=true]`).waitFor();
  await page.getByText(name).first().waitFor();
  assert.deepEqual(faults, []);
});

test("no other file is served", async (t) => {
  const url = await serve(t, library);
  assert.equal(url.hostname, "127.0.0.1");
  const path = `${url.pathname}opened-file`;
  assert.deepEqual((await ask(url, { path })).body, readFileSync(library));

  const others = ["../Cargo.toml", "%2e%2e/Cargo.toml", "..%2fCargo.toml", "opened-file/../i386.so", "i386.so", library];
  for (const other of ["/", "/opened-file", library, ...others.map((name) => url.pathname + name)]) {
    assert.equal((await ask(url, { path: other })).status, 404, other);
  }
  assert.equal((await ask(url, { path, method: "PUT" })).status, 405);
  // Only the header differs: the request still goes to our own port on loopback.
  assert.equal((await ask(url, { path, headers: { Host: "rebound.invalid" } })).status, 403);
  assert.notEqual((await serve(t, library)).pathname, url.pathname);
});

test("a missing or unreadable file, or a missing site, is an error that names it", () => {
  const cases = [
    { args: ["no-such-file", "--site", siteFolder], message: /no-such-file/ },
    { args: [repository, "--site", siteFolder], message: /not a regular file/ },
    { args: [join(repository, "Cargo.toml"), "--site", siteFolder], message: /Cargo\.toml: .*not an ELF file/ },
    { args: [library, "--site", repository], message: /holds no built site/ },
  ];
  for (const { args, message } of cases) {
    const { status, stderr } = spawnSync(unwindxPath, ["open", ...args], { encoding: "utf8", timeout: 30_000 });
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});

test("a misspelt place gets a warning, and the file is served all the same", async (t) => {
  const server = spawn(unwindxPath, ["open", "--site", siteFolder, library, "saves_regsiters"]);
  t.after(() => server.kill());
  const [[warning], [url]] = await Promise.all([server.stderr, server.stdout].map((stream) => once(createInterface(stream), "line")));
  assert.match(warning, /warning: .*"saves_regsiters".*the nearest name is "saves_registers"/);
  assert.match(url, /^http:\/\/127\.0\.0\.1:/);
});
