// The npm package, as installed in the folder $PROJECT. `tests/install.sh` runs this.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { launchChromium, watchedContext } from "../harness/launch.js";
import { fixture, repository, unwindxPath } from "../harness/paths.js";
import { serveSite } from "../harness/server.js";

const project = process.env.PROJECT ?? assert.fail("PROJECT names no folder");
await writeFile(join(project, "entry.js"), 'export * from "unwind-explorer";');
/** @type {typeof import("../../../npm/index.js")} */
const { open } = await import(pathToFileURL(join(project, "entry.js")).href);

const [APP, PANIC] = [fixture("dumps/rv32-panic/app.elf"), fixture("dumps/rv32-panic/panic.txt")];
const PROGRAMS = [
  APP,
  fixture("cases/register-expressions/case.elf"),
  fixture("cases/missing-cfi-after-push/case.elf"),
  fixture("cases/negate-ra-state/case.elf"),
  fixture("check/arm.o"),
  fixture("tables/archives/gnu.a"),
];

/** @param {string} path */
const opened = async (path) => open(await readFile(path), { name: path });

/** The CLI's lines of JSON. @param {string[]} args */
function printed(...args) {
  const { stdout } = spawnSync(unwindxPath, [...args, "--json"], { encoding: "utf8" });
  return stdout.trimEnd().split("\n").map((line) => JSON.parse(line));
}

/** @param {string} path */
function checked(path) {
  const lines = printed("check", path);
  return { ...lines.pop(), findings: lines };
}

test("its answers are the CLI's", async () => {
  for (const path of PROGRAMS) {
    const program = await opened(path);
    assert.deepEqual(program.table(), printed("table", path));
    assert.deepEqual(program.check(), checked(path));
  }

  const program = await opened(APP);
  assert.deepEqual([program.at("poll_radio+0x10")], printed("at", APP, "poll_radio+0x10"));
  for (const address of [0x420000a2, 0x420000a2n]) {
    assert.deepEqual(program.at(address).rows[0].cfa, { rule: "register", register: 2, offset: 208 });
  }
  for (const stack of [await readFile(PANIC), await readFile(PANIC, "utf8")]) {
    assert.deepEqual([program.unwind(stack, { name: PANIC })], printed("unwind", PANIC, APP));
  }
});

test("a core's other thread unwinds through an added library", async () => {
  const read = (/** @type {string} */ path) => readFile(fixture(`dumps/whole-core/${path}`));
  const program = await open(await read("sysroot/usr/bin/server"));
  program.add(await read("sysroot/usr/lib/libring.so"));

  const { frames } = program.unwind(await read("core.xz"), { thread: 25341 });
  assert.deepEqual(frames.slice(0, 3).map(({ pc }) => pc), ["0x7f4854e00076", "0x565339e56110", "0x565339e56129"]);
});

test("what is wrong is thrown, and the program goes on", async () => {
  await assert.rejects(open(new Uint8Array(100)), { kind: "unusable" });
  // @ts-expect-error A path is no file.
  await assert.rejects(open(APP), TypeError);

  const program = await opened(APP);
  assert.throws(() => program.at("pol_radio"), { kind: "not_found", message: /poll_radio/ });
  assert.throws(() => program.at(0x10), { kind: "no_row" });
  assert.throws(() => program.at(2 ** 60), TypeError);
  assert.throws(() => program.unwind("", { thread: -1 }), TypeError);
  assert.equal(program.at("poll_radio").start, "0x42000092");

  program.close();
  assert.throws(() => program.table(), /closed/);
});

test("its types fit what the CLI prints, and refuse what it never does", async () => {
  const dump = (/** @type {string} */ name) => fixture(`dumps/minidump/${name}`);
  const samples = {
    Entry: PROGRAMS.flatMap((path) => printed("table", path)),
    Lookup: printed("at", APP, "app.c:19"),
    Checked: PROGRAMS.map(checked),
    Backtrace: [...printed("unwind", PANIC, APP), ...printed("unwind", dump("crash.dmp"), dump("editor"))],
  };
  const lines = Object.entries(samples).map(([type, all]) => `(${JSON.stringify(all)}) satisfies unwind.${type}[];`);
  await writeFile(join(project, "use.ts"), [
    'import * as unwind from "unwind-explorer";',
    ...lines,
    "const { cfa } = (await unwind.open(new Uint8Array())).at(0).rows[0];",
    'if (cfa.rule === "register") cfa.offset satisfies number;',
    "// @ts-expect-error",
    "cfa.offset;",
  ].join("\n"));

  const flags = "--noEmit --strict --target es2022 --module nodenext use.ts".split(" ");
  const tsc = spawnSync(join(repository, "tests/browser/node_modules/.bin/tsc"), flags, { cwd: project, encoding: "utf8" });
  assert.equal(tsc.status, 0, tsc.stdout.slice(0, 2000));
});

test("it runs in a browser, with no request beyond its own files", async (t) => {
  await writeFile(join(project, "index.html"), '<!doctype html><link rel="icon" href="data:,">');
  const [server, browser] = [await serveSite(project), await launchChromium()];
  t.after(() => browser.close().then(server.close));

  /** @type {string[]} */
  const faults = [];
  const page = await (await watchedContext(browser, server.url, faults)).newPage();
  await page.goto(server.url);
  const given = { module: "./node_modules/unwind-explorer/browser.js", bytes: [...(await readFile(APP))] };
  const answer = await page.evaluate(async ({ module, bytes }) => {
    const { open } = await import(module);
    return (await open(new Uint8Array(bytes))).at("poll_radio+0x10");
  }, given);

  assert.deepEqual([answer], printed("at", APP, "poll_radio+0x10"));
  assert.deepEqual(faults, []);
});
