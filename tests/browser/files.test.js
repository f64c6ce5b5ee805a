// Opening files of every kind, the overview, and what survives a worker's death.

import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";

import { drag, eventually, fixture, openFiles, pageTest, pcsOf, repository, search } from "./harness/index.js";
import { expectRows, expectSelected, expectText, readelfRows } from "./harness/rows.js";

/** @typedef {import("./harness/index.js").Page} Page */

const table = (/** @type {string} */ name) => fixture(`tables/${name}`);
const example = join(repository, "web/example/reader.elf");

/** @param {string} name @param {bigint} start */
const recordedRows = async (name, start) => readelfRows(await readFile(table(`${name}.frames`), "utf8"), start);
/** @param {Page} page */
const listed = (page) => page.getByTestId("function").locator(".name").allTextContents();

pageTest("the overview comes first, and its counts filter the list", async ({ page }) => {
  // The first visit shows this same build, whose place would be kept.
  await openFiles(page, table("targets/aarch64.so"));
  await page.getByTestId("overview").waitFor();
  await openFiles(page, example);
  await expectText(page.getByTestId("overview"), /\.eh_frame.*9 entries.*\.sframe.*finds every FDE/s);
  for (const [count, functions] of [
    ["No unwind data", ["scramble"]],
    ["CFA from the frame pointer", ["read_record"]],
    ["CFA from an expression", ["parse_header"]],
    ["Outermost frame", ["_start"]],
  ]) {
    await page.getByTestId("count").filter({ hasText: String(count) }).click();
    await eventually(async () => assert.deepEqual(await listed(page), functions));
  }
  await page.getByLabel("Clear the filter").click();
  await page.getByTestId("function").filter({ hasText: "scramble" }).click();
  await expectText(page.getByTestId("problem"), /scramble has no FDE/);
  assert.equal((await pcsOf(page, "instruction")).length, 6);
  assert.deepEqual(await pcsOf(page, "rule-row"), []);
});

pageTest("the list is sorted, and the PLT is one line of it", async ({ page }) => {
  await page.getByTestId("order").selectOption("name");
  const names = ["_start", "checksum", "copy_block", "fill", "give_up", "main", "parse_header", "read_all", "read_record", "scramble"];
  await eventually(async () => assert.deepEqual(await listed(page), names));
  await page.getByTestId("order").selectOption("verdict");
  await expectText(page.getByTestId("function"), /^checksum.*error\nparse_header.*error\nscramble.*no unwind data\n.*agrees/);
  await page.getByTestId("order").selectOption("frame size");
  await expectText(page.getByTestId("function"), /^scramble.*16 bytes$/m);

  await openFiles(page, table("lsda/x86_64.so"));
  await expectText(page.getByTestId("function"), /^must_not_throw\(\).*rows?$/m);
  assert.equal(await page.getByTestId("order").inputValue(), "address");
  assert.doesNotMatch((await listed(page)).join(), /@plt/);
  const count = Number.parseInt(await page.getByTestId("stubs").innerText());
  await page.getByTestId("stubs").click();
  await eventually(async () => assert.deepEqual((await listed(page)).map((name) => name.includes("@plt")), Array(count).fill(true)));
});

pageTest("a search typed before the file is open still finds its rows, on other targets too", async ({ page }) => {
  for (const [file, start] of /** @type {const} */ ([["targets/aarch64.so", 0x4d0n], ["targets/x86_64-clang.o", 0x10n]])) {
    await openFiles(page, table(file));
    await search(page, "saves_registers");
    await expectRows(page, await recordedRows(file, start));
  }
  await expectText(page.locator(".function-heading"), /\.text\+0x10 – /);
  await search(page, "no_such_function");
  await expectText(page.getByTestId("problem"), /no symbol is named "no_such_function"/);
});

pageTest("a drop is taken though the page changes under it, and a drag that leaves takes its veil along", async ({ page }) => {
  await page.getByTestId("rule-row").first().waitFor();
  const veil = page.getByText("Drop files or folders to open them");
  const passing = await drag(page, table("targets/aarch64.so"));
  await veil.waitFor();
  await passing.leave();
  await veil.waitFor({ state: "detached" });

  const held = await drag(page, table("targets/aarch64.so"));
  await page.getByRole("navigation").getByRole("button", { name: "Playground" }).dispatchEvent("click");
  await page.getByTestId("source").waitFor();
  await held.drop();
  await expectText(page.getByTestId("overview"), /AArch64/);
  assert.equal(await veil.count(), 0);
});

pageTest("a file of no use is refused with the cause", async ({ page, scratch }) => {
  const whole = await readFile(example);
  for (const [bytes, cause] of /** @type {[Buffer, RegExp][]} */ ([
    [Buffer.alloc(0), /empty/],
    [Buffer.from("MZ\x90\x00", "latin1"), /PE file/],
    [Buffer.from("cffaedfe07000001", "hex"), /Mach-O/],
    [Buffer.from("Dear reader,\n"), /not an ELF file/],
    [whole.subarray(0, 30), /truncated/],
  ])) {
    await writeFile(join(scratch, "input"), bytes);
    await openFiles(page, join(scratch, "input"));
    await expectText(page.getByTestId("problem"), cause);
    assert.deepEqual(await pcsOf(page, "rule-row"), []);
  }
});

pageTest("damage and a stale index are marked, and the rest is shown", async ({ page }) => {
  await openFiles(page, table("dwarf/damaged.elf"));
  await expectText(page.getByTestId("problem"), /\.eh_frame\+0x[0-9a-f]+: .*remember/);
  await expectText(page.getByTestId("function").filter({ hasText: "restores_nothing" }), /illegal opcode/);
  await expectText(page.getByTestId("function").filter({ hasText: "expression_too_long" }), /damaged/);
  await search(page, "sound_4");
  await expectSelected(page, "0x4070");

  await openFiles(page, table("dwarf/stale-index.elf"));
  await expectText(page.locator(".search-table").getByTestId("problem"), /\.eh_frame_hdr/);
  await page.getByText("Show its contents").click();
  await expectText(page.getByRole("listitem"), /0x[0-9a-f]+ → \.eh_frame\+0x/);
});

pageTest("an archive's members are chosen, or found by a name", async ({ page }) => {
  await openFiles(page, table("archives/gnu.a"));
  await page.getByTestId("member").selectOption("no-tables.o");
  await expectText(page.getByTestId("problem"), /gnu\.a\(no-tables\.o\): no unwind tables/);
  await search(page, "second_caller");
  await expectSelected(page, "0x10");
  assert.equal(await page.getByTestId("member").inputValue(), "a-name-too-long-for-the-header.o");
});

pageTest("a debug file joins its binary, whether it comes with it or after it", async ({ page, visitFresh, url }) => {
  const [binary, debug] = [table("spellings/split-no-tables.so"), table("spellings/split.debug")];
  await openFiles(page, binary);
  await expectText(page.getByTestId("problem"), /split\.debug/);
  await openFiles(page, debug);
  const together = await visitFresh(url);
  await openFiles(together, debug, binary);
  for (const each of [page, together]) {
    await search(each, "local_helper");
    await expectText(each.locator(".function-heading"), /local_helper.*\.debug_frame/s);
    await each.getByTestId("instruction").first().waitFor();
  }
});

pageTest("kernel addresses are exact, and ORC, EHABI and LSDAs say what they are", async ({ page }) => {
  // The rows are those of 6.4.ko.orc, at the addresses of 6.4.vmlinux.symbols.
  await openFiles(page, table("orc/6.4.vmlinux"));
  await search(page, "0xffffffff81000009");
  await expectSelected(page, "0xffffffff81000008");
  await expectText(page.getByTestId("sentence"), /framed\+0x9 .* is rbp\+16/);

  await openFiles(page, table("ehabi/thumb.so"));
  await search(page, "saves_floats");
  await expectText(page.locator(".function-pane .note"), /only the finished frame/);

  // The first line of x86_64.so.sites.
  await openFiles(page, table("lsda/x86_64.so"));
  await search(page, "0x6b9");
  await expectText(page.getByTestId("sentence"), /lands at 0x6c5: catch \(/);
  await expectText(page.getByTestId("timeline"), /LSDA/);
  await expectText(page.locator(".function-pane .note"), /__gxx_personality_v0/);
});

pageTest("a table that disagrees with another is marked where it does", async ({ page }) => {
  await openFiles(page, fixture("lessons/return-address-in-register/v2-wrong.elf"));
  await search(page, "0x40019f");
  await page.getByRole("group", { name: "Unwind format" }).getByText("compare").click();
  await expectText(page.locator("[data-testid=rule-row][aria-selected=true]"), /formats differ/);
});

pageTest("markup in a name stays text, and inline script is forbidden", async ({ page, scratch, faults }) => {
  // The name is among the symbols, in the debug info and in the source.
  const bytes = Buffer.from((await readFile(example, "latin1")).replaceAll("parse_header", "<img src=x>\x1b"), "latin1");
  const path = join(scratch, "<b>.elf");
  await writeFile(path, bytes);
  await openFiles(page, path);
  await search(page, "0x4002e9");
  await expectText(page.getByTestId("function-name"), /^<img src=x>\\u\{1b\}$/);
  assert.equal(await page.locator("img, b").count(), 0);

  await page.evaluate(() => document.head.append(Object.assign(document.createElement("script"), { text: "document.title = 'ran'" })));
  assert.notEqual(await page.title(), "ran");
  await eventually(async () => assert.match(faults.join(), /Content.Security.Policy/));
  assert.equal(faults.splice(0).length, 1);
});

for (const [how, die] of /** @type {const} */ ([
  ["throws", () => void setTimeout(() => { throw new Error("out of luck"); })],
  ["ends in silence", () => void setTimeout(() => self.close())],
])) {
  pageTest(`a worker that ${how} is replaced, and the file and edits are kept`, async ({ page, faults }) => {
    await openFiles(page, table("targets/aarch64.so"));
    await search(page, "saves_registers+0x20");
    await expectText(page.getByTestId("frame").first(), /saves_registers\+0x20/);
    const address = await page.getByTestId("stack-word").first().getAttribute("data-address");
    const word = page.locator(`[data-testid=stack-word][data-address="${address}"]`);
    await word.fill("0xfeedface");
    await word.press("Enter");

    const [worker] = page.workers();
    await Promise.all([worker.waitForEvent("close"), worker.evaluate(die)]);
    await page.getByTestId("timeline").press("ArrowRight");
    await expectText(page.getByTestId("problem"), /was restarted/);
    await expectText(page.getByTestId("frame").first(), /saves_registers\+0x24/);
    assert.match(await word.inputValue(), /feedface$/);
    faults.splice(0, Infinity, ...faults.filter((fault) => !fault.includes("out of luck")));
  });
}

pageTest("a worker from another build is refused", async ({ page, url }) => {
  const body = 'postMessage({ Ready: { version: "0.0.1+old" } })';
  await page.context().route("**/unwind-worker_loader.js", (route) => route.fulfill({ contentType: "text/javascript", body }));
  await page.goto("about:blank");
  await page.goto(url);
  await expectText(page.getByTestId("problem"), /0\.0\.1\+old.*different builds/);
}, { serviceWorkers: "block" });
