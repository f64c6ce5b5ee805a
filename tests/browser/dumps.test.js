// Crashes and profiles as they arrive, and source lines. The frames expected are gdb's and perf's.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";

import { drag, eventually, fixture, openFiles, pageTest, pcsOf, search } from "./harness/index.js";

/** @typedef {import("playwright-core").Page} Page */

const dump = (/** @type {string} */ name) => fixture(`dumps/${name}`);

/** The frames that a case's `expect.json` lists. @param {string} name @param {"first" | "last"} [thread] */
async function truePcs(name, thread = "first") {
  /** @type {Record<string, { frames: { pc: string }[] }>[]} */
  const [expected] = JSON.parse(await readFile(dump(`${name}/expect.json`), "utf8"));
  return expected[thread].frames.map((frame) => frame.pc);
}

/** @param {Page} page @param {string[]} pcs */
function expectFrames(page, pcs) {
  return eventually(async () => assert.deepEqual((await pcsOf(page, "frame")).slice(0, pcs.length), pcs));
}

/** @param {Page} page @param {string} folder */
async function searchFolder(page, folder) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.getByRole("button", { name: "search a folder" }).first().click()]);
  await chooser.setFiles(folder);
}

pageTest("a core alone says what to add, and a folder supplies it", async ({ page }) => {
  await openFiles(page, dump("whole-core/core.xz"));
  await page.getByText(/debuginfod-find \w+ [0-9a-f]{40}/).first().waitFor();

  await searchFolder(page, dump("whole-core/sysroot"));
  await expectFrames(page, await truePcs("whole-core"));
  const [top, , flusher] = await page.getByTestId("frame").allInnerTexts();
  assert.match(top, /ring_peek[^]*slot_at/);
  assert.match(flusher, /server\.c:23/);
  assert.equal(await page.getByTestId("problem").count(), 0);
});

pageTest("one dropped folder gives every thread, with the text of its lines", async ({ page }) => {
  await (await drag(page, dump("whole-core"))).drop();
  await expectFrames(page, await truePcs("whole-core"));
  await page.getByTestId("frame").nth(2).getByRole("button").first().click();
  await page.locator('[data-testid="source-line"][data-line="23"]').getByText("result = ring_drain(&ring, 4);").first().waitFor();

  const groups = page.getByTestId("thread-group");
  await eventually(async () => assert.equal(await groups.count(), 4));
  assert.equal(await groups.filter({ hasText: "SIGSEGV" }).count(), 1);
  await groups.filter({ hasText: "read_request" }).click();
  await expectFrames(page, await truePcs("whole-core", "last"));

  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.getByTestId("copy-backtrace").click();
  await eventually(async () => assert.match(await page.evaluate(() => navigator.clipboard.readText()), /ring_wait[^]*reader[^]*server\.c:35/));
});

for (const [name, text, ...files] of [
  ["cortex-m-hardfault", "paste.txt", "firmware.elf"],
  ["rv32-panic", "panic.txt", "app.elf"],
  ["android-tombstone", "tombstone_00", "player", "libcodec.so"],
  ["text-backtrace", "backtrace.txt", "prog", "libstore.so"],
]) {
  pageTest(`${name} is pasted, and its link has the same frames`, async ({ page, visitFresh }) => {
    await openFiles(page, ...files.map((file) => dump(`${name}/${file}`)));
    await page.getByRole("button", { name: "Paste a stack" }).click();
    await page.locator("textarea").fill(await readFile(dump(`${name}/${text}`), "utf8"));
    const pcs = await truePcs(name);
    await expectFrames(page, pcs);

    await page.getByTestId("share").click();
    const link = await eventually(async () => {
      const shown = await page.getByTestId("share-link").inputValue();
      assert.match(shown, /#v=1/);
      return shown;
    });
    await expectFrames(await visitFresh(link), pcs);
  });
}

pageTest("a minidump opens with its files", async ({ page }) => {
  await openFiles(page, ...["crash.dmp", "editor", "liblayout.so"].map((file) => dump(`minidump/${file}`)));
  await expectFrames(page, await truePcs("minidump"));
});

pageTest("a profile ranks its causes, and a click opens such a sample", async ({ page }) => {
  await openFiles(page, dump("perf-dwarf/perf.data"), dump("perf-dwarf/prog"));
  await page.getByTestId("profile-summary").getByText("51 of 174 samples").waitFor();
  const causes = page.getByTestId("profile-cause");
  assert.match((await causes.allInnerTexts()).join(), /88 samples\s+mix_rounds.*35 samples\s+sum_bytes/s);

  await causes.nth(1).click();
  await page.getByTestId("function-name").getByText("sum_bytes").waitFor();
  assert.match(await page.getByTestId("frame").first().innerText(), /sum_bytes/);
});

pageTest("source lines are found, and shared only if ticked", async ({ page, visitFresh }) => {
  await openFiles(page, dump("whole-core/sysroot/usr/bin/server"), dump("whole-core/server.c"));
  await (await drag(page, dump("whole-core/sysroot/usr/lib/debug"))).drop();
  // Only the debug file has that name.
  await page.getByTestId("function").getByText("reader").waitFor();
  await search(page, "server.c:35");
  await page.getByTestId("function-name").getByText("reader").waitFor();
  const line = (/** @type {Page} */ where) => where.locator('[data-testid="source-line"][data-line="35"]').first();
  assert.match(await line(page).innerText(), /result = read_request\(\);/);

  await page.getByTestId("share").click();
  const link = page.getByTestId("share-link");
  const bare = await eventually(async () => {
    assert.match(await link.inputValue(), /#v=1/);
    return link.inputValue();
  });
  await page.getByTestId("share-lines").check();
  await eventually(async () => assert.ok((await link.inputValue()).length > bare.length));
  assert.match(await line(await visitFresh(await link.inputValue())).innerText(), /result = read_request\(\);/);
  const other = await visitFresh(bare);
  await other.getByTestId("rule-row").first().waitFor();
  assert.equal(await other.getByTestId("source-line").count(), 0);
});

pageTest("the example has its source, which can be hidden for good", async ({ page }) => {
  await page.getByTestId("source-line").getByText("got = fill(reader, to, size);").waitFor();
  await page.getByTestId("source-switch").click();
  await page.getByTestId("source-line").first().waitFor({ state: "detached" });
  await page.reload();
  await page.getByTestId("source-switch").getByText("Show source").waitFor();
  assert.equal(await page.getByTestId("source-line").count(), 0);
});
