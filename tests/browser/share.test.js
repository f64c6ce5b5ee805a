// Permalinks, Share, exports and the offline copy.

import assert from "node:assert/strict";
import { cp, readFile, readdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";

import { eventually, fixture, openFiles, pageTest, pcsOf, repository, search, unwindx } from "./harness/index.js";
import { linkText } from "./harness/links.js";
import { siteFolder } from "./harness/paths.js";
import { serveSite } from "./harness/server.js";

/** @typedef {import("playwright-core").Page} Page */

const LIBRARY = fixture("tables/spellings/plain.so");
const CASE = fixture("cases/nested-remember-restore/case.elf");
const OTHER_CASE = fixture("cases/missing-cfi-after-push/case.elf");
const selectedRow = '[data-testid="rule-row"][aria-selected="true"]';

/** The rows, the selected one, the stack's words and the frames. @param {Page} page */
async function screen(page) {
  const words = page.getByTestId("stack-word");
  return {
    rows: await pcsOf(page, "rule-row"),
    selected: await page.locator(selectedRow).getAttribute("data-pc"),
    words: await words.evaluateAll((all) =>
      all.map((word) => [word.dataset.address, /** @type {HTMLInputElement} */ (word).value]),
    ),
    frames: await pcsOf(page, "frame"),
  };
}

/** @param {Page} page @param {string} pc */
function expectRow(page, pc) {
  return eventually(async () => assert.equal(await page.locator(selectedRow).getAttribute("data-pc"), pc));
}

/** The address, once it names this PC. @param {Page} page @param {string} pc */
function addressAt(page, pc) {
  return eventually(async () => {
    assert.match(page.url(), new RegExp(`#v=1&pc=${pc}&.*d=`));
    return page.url();
  });
}

/** @param {string} link @returns {string[]} */
function framesIn(link) {
  /** @type {{ frames: { pc: string }[] }} */
  const { frames } = JSON.parse(unwindx("unwind", link, "--json"));
  return frames.map((frame) => frame.pc);
}

/** Opens the case in `three_exits`, and makes it return into its own first row. @param {Page} page */
async function editReturnAddress(page) {
  await openFiles(page, CASE);
  await search(page, "after_inner_restore");
  await expectRow(page, "0x4000e8");
  const slot = await eventually(async () => {
    const { words, frames } = await screen(page);
    assert.equal(frames[0], "0x4000e8");
    const word = words.find(([, value]) => value && BigInt(value) === BigInt(frames[1] ?? -1));
    return word?.[0] ?? assert.fail("no word holds the return address");
  });
  const input = page.locator(`[data-testid="stack-word"][data-address="${slot}"]`);
  await input.fill("0x4000d5");
  await input.press("Enter");
  await eventually(async () => assert.equal((await pcsOf(page, "frame"))[1], "0x4000d5"));
  await eventually(async () => assert.equal(framesIn(page.url())[1], "0x4000d5"));
}

pageTest("a link shows the same row, edits and frames in a fresh profile, and after a reload", async ({ page, visitFresh }) => {
  await editReturnAddress(page);
  const expected = await screen(page);
  const other = await visitFresh(page.url());
  await eventually(async () => assert.deepEqual(await screen(other), expected));
  assert.equal(await other.getByTestId("instruction").count(), 0);

  await search(other, "three_exits+1");
  await expectRow(other, "0x4000d5");
  const third = await visitFresh(await addressAt(other, "0x4000d5"));
  await expectRow(third, "0x4000d5");
  await search(third, "main");
  await third.getByTestId("problem").filter({ hasText: "not in this link" }).waitFor();

  await page.reload();
  await eventually(async () => assert.deepEqual(await screen(page), expected));
});

pageTest("a core's link gives its frames, and leaves out the memory that was not read", async ({ page, visitFresh }) => {
  const folder = "stacks/recorded/x86_64-barepie-kernel";
  await openFiles(page, fixture(`${folder}/program`), fixture(`${folder}/noreturn.core.gz`));
  const frames = await eventually(async () => {
    const shown = await pcsOf(page, "frame");
    assert.ok(shown.length > 3);
    assert.deepEqual(framesIn(page.url()), shown);
    return shown;
  });
  assert.ok(page.url().length < 2000, `${page.url().length} characters`);
  const other = await visitFresh(page.url());
  await eventually(async () => assert.deepEqual(await pcsOf(other, "frame"), frames));
});

pageTest("no request carries anything of the file", async ({ page, url }) => {
  /** @type {string[]} */
  const requests = [];
  page.context().on("request", (request) => requests.push(`${request.method()} ${request.url()} ${request.postData() ?? ""}`));
  await editReturnAddress(page);
  await page.getByTestId("share").click();
  await page.getByTestId("share-link").waitFor();
  await page.reload();
  await expectRow(page, "0x4000e8");
  assert.ok(requests.length > 3);
  for (const request of requests) {
    assert.match(request.replace(url, "/"), /^GET \/(service-worker\.js|app-[0-9a-f]{16}\/[\w./-]+)? $/);
  }
});

pageTest("Share says what the link holds, and can leave out the code and the stack", async ({ page, visitFresh }) => {
  await editReturnAddress(page);
  await page.getByTestId("share").click();
  const [link, contents] = [page.getByTestId("share-link"), page.getByTestId("share-contents")];
  await contents.filter({ hasText: "28 bytes of machine code" }).filter({ hasText: "your edits" }).waitFor();
  await page.getByTestId("problem").filter({ hasText: "loopback" }).waitFor();
  const full = await link.inputValue();
  assert.equal(await page.getByTestId("share-length").textContent(), `${full.length} characters`);
  const other = await visitFresh(full);
  await eventually(async () => assert.deepEqual(await pcsOf(other, "instruction"), await pcsOf(page, "instruction")));

  await page.getByTestId("share-code").uncheck();
  await page.getByTestId("share-stack").uncheck();
  await eventually(async () => assert.doesNotMatch(await contents.innerText(), /machine code|stack/));
  const bare = await link.inputValue();
  assert.notEqual(framesIn(bare)[1], "0x4000d5");
  assert.match(unwindx("table", bare, "--code"), /not in the link/);
});

pageTest("a long link is offered as a file, which opens like the link", async ({ page, scratch, visitFresh, url }) => {
  const text = Array.from({ length: 200 }, (_, line) => `0x${(0x7000 + 8 * line).toString(16)}: 0x${(BigInt(line + 1) * 0x9e3779b97f4a7c15n % 2n ** 64n).toString(16).padStart(16, "0")}`);
  const pasted = join(scratch, "gdb.txt");
  await writeFile(pasted, ["rip 0x4000e8", "rsp 0x7000", ...text].join("\n"));
  await openFiles(page, CASE, pasted);
  await eventually(async () => assert.equal((await pcsOf(page, "frame"))[0], "0x4000e8"));
  await page.getByTestId("share").click();
  await page.getByTestId("problem").filter({ hasText: "2,000 characters" }).waitFor();
  const saving = page.waitForEvent("download");
  await page.getByRole("button", { name: "Save as a file" }).click();
  const other = await visitFresh(url);
  await openFiles(other, await (await saving).path());
  await eventually(async () => assert.deepEqual(await pcsOf(other, "frame"), await pcsOf(page, "frame")));
});

pageTest("the same build completes a link, and another is named", async ({ url, visitFresh }) => {
  /** @type {{ name: string, start: string }[]} */
  const entries = unwindx("table", LIBRARY, "--format", "eh_frame", "--json").trim().split("\n").map((line) => JSON.parse(line));
  const { start } = entries.at(-1) ?? assert.fail();
  const page = await visitFresh(unwindx("link", LIBRARY, start, "--base", url).trim());
  await expectRow(page, start);
  await openFiles(page, LIBRARY);
  await page.getByTestId("instruction").first().waitFor();
  await expectRow(page, start);

  const other = await visitFresh(unwindx("link", CASE, "first_ret", "--base", url).trim());
  await expectRow(other, "0x4000e7");
  await openFiles(other, OTHER_CASE);
  await other.getByTestId("problem").filter({ hasText: "different build" }).waitFor();
});

pageTest("a file that is opened while a link is still loading keeps its turn", async ({ url, visitFresh }) => {
  const link = unwindx("link", CASE, "first_ret", "--base", url).trim();
  const same = await visitFresh(link);
  await openFiles(same, CASE);
  await same.getByTestId("instruction").first().waitFor();
  await expectRow(same, "0x4000e7");
  const other = await visitFresh(link);
  await openFiles(other, OTHER_CASE);
  await search(other, "after_push");
  await expectRow(other, "0x4000c9");
});

pageTest("a reload keeps the whole example", async ({ page }) => {
  await search(page, "main");
  await eventually(async () => assert.match(unwindx("at", page.url()), /^main /));
  const code = await pcsOf(page, "instruction");
  await page.reload();
  await eventually(async () => assert.deepEqual(await pcsOf(page, "instruction"), code));
});

pageTest("a link to another host opens from the search box or the clipboard", async ({ page }) => {
  const linkTo = (/** @type {string} */ place) => unwindx("link", CASE, place, "--base", "https://example.org/").trim();
  await search(page, `<${linkTo("first_ret")}>.`);
  await expectRow(page, "0x4000e7");
  await page.evaluate((text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, linkTo("after_outer_restore").replace(/.{70}/g, "> $&\r\n"));
  await expectRow(page, "0x4000ee");
});

pageTest("a broken link says why, shows no rows and stays in the address bar", async ({ page, url, visitFresh }) => {
  const link = unwindx("link", CASE, "first_ret", "--base", url).trim();
  await page.locator(selectedRow).waitFor();
  await page.goto(link.slice(0, -20));
  const other = await visitFresh(link.replace("v=1", "v=9"));
  for (const [tab, cause, address] of /** @type {const} */ ([
    [page, "cut short", link.slice(0, -20)],
    [other, "newer version", link.replace("v=1", "v=9")],
  ])) {
    await tab.getByTestId("problem").filter({ hasText: cause }).waitFor();
    assert.deepEqual([await pcsOf(tab, "rule-row"), tab.url()], [[], address]);
  }
});

pageTest("Back and Forward return to the whole file, across files", async ({ page, scratch }) => {
  await cp(OTHER_CASE, join(scratch, "other.elf"));
  await openFiles(page, CASE);
  await search(page, "first_ret");
  await addressAt(page, "0x4000e7");
  await openFiles(page, join(scratch, "other.elf"));
  await eventually(async () => assert.match(page.url(), /#v=1&d=/));
  await search(page, "after_push");
  await addressAt(page, "0x4000ca");
  await page.goBack();
  await page.goBack();
  await expectRow(page, "0x4000e7");
  await page.getByTestId("instruction").first().waitFor();
  await page.goForward();
  await page.goForward();
  await expectRow(page, "0x4000c9");
});

/** @param {Page} page @param {string} label */
async function exported(page, label) {
  await page.getByTestId("export").click();
  const saving = page.waitForEvent("download");
  await page.getByRole("button", { name: `Save: ${label}` }).click();
  return readFile(await (await saving).path(), "utf8");
}

pageTest("exports hold every compared format, and the selected frame", async ({ page }) => {
  const example = join(repository, "web/example/reader.elf");
  await page.getByText("compare", { exact: true }).first().click();
  await page.getByTestId("timeline").getByText(".sframe").waitFor();
  assert.equal(await exported(page, "Table as text"), unwindx("table", example, "--function", "copy_block"));
  const entries = (await exported(page, "Table as JSON")).trim().split("\n");
  assert.deepEqual(entries.map((line) => JSON.parse(line).format), ["eh_frame", "sframe"]);
  assert.match(await exported(page, "Timeline as SVG"), />\.sframe</);

  const first = await exported(page, "Stack as SVG");
  assert.match(first, />#0 [^<]*← selected</);
  await page.getByTestId("frame").nth(1).getByRole("button").first().click();
  await page.locator(".stack-frame.selected").getByText("#1").waitFor();
  const second = await exported(page, "Stack as SVG");
  assert.match(second, />#1 [^<]*← selected</);
  for (const word of await page.getByTestId("stack-word").all()) {
    assert.ok(second.includes(`${(await word.getAttribute("data-address"))?.slice(2)}<`));
  }
});

pageTest("exports hold the table and the pictures, with names as text", async ({ page, scratch }) => {
  const bytes = await readFile(CASE);
  bytes.write("<b>`a|&</b>", bytes.indexOf("three_exits"));
  const file = join(scratch, "marked.elf");
  await writeFile(file, bytes);
  await openFiles(page, file);
  await search(page, "first_ret");
  await expectRow(page, "0x4000e7");
  assert.equal(await exported(page, "Table as text"), unwindx("table", file, "--function", "0x4000e7"));
  assert.equal(await exported(page, "Table as JSON"), unwindx("table", file, "--function", "0x4000e7", "--json"));
  const markdown = await exported(page, "Table as Markdown");
  assert.ok(markdown.startsWith("`` <b>`a|&</b>  0x4000d4"), markdown);
  assert.ok(markdown.includes("| `0x4000e8` | `rsp+48` | `[CFA-8]` | `[CFA-16]` |"), markdown);
  for (const label of ["Timeline as SVG", "Stack as SVG"]) {
    const { tags, text } = await page.evaluate((source) => {
      const picture = new DOMParser().parseFromString(source, "image/svg+xml");
      const names = [...picture.querySelectorAll("*")].map((element) => element.tagName);
      return { tags: [...new Set(names)].sort(), text: picture.documentElement.textContent };
    }, await exported(page, label));
    assert.deepEqual(tags, ["rect", "svg", "text", "title"]);
    assert.ok(text?.includes("<b>`a|&</b>"), label);
  }
});

pageTest("embed=1 shows the row without the rest of the app", async ({ url, visitFresh }) => {
  const page = await visitFresh(`${unwindx("link", CASE, "first_ret", "--base", url).trim()}&embed=1`);
  await expectRow(page, "0x4000e7");
  assert.deepEqual([await page.getByTestId("timeline").isVisible(), await page.getByTestId("search").isVisible()], [true, false]);
  const way = page.getByRole("link", { name: "Open in Unwind Explorer" });
  assert.match((await way.getAttribute("href")) ?? "", /#v=1&pc=0x4000e7&d=[\w-]+$/);
});

pageTest("after one visit the app works offline", async ({ page }) => {
  await page.evaluate(() => navigator.serviceWorker.ready);
  await page.context().route("**", (route) => route.abort());
  await page.context().setOffline(true);
  await page.reload();
  await openFiles(page, CASE);
  await search(page, "first_ret");
  await expectRow(page, "0x4000e7");
});

pageTest("an update brings the new page and its worker together", async ({ page, scratch, faults }) => {
  await cp(siteFolder, scratch, { recursive: true });
  const server = await serveSite(scratch);
  try {
    await page.goto(server.url);
    await page.evaluate(() => navigator.serviceWorker.ready);
    const old = (await readdir(scratch)).find((name) => name.startsWith("app-")) ?? assert.fail();
    await rename(join(scratch, old), join(scratch, "app-next"));
    for (const name of ["index.html", "service-worker.js"]) {
      await writeFile(join(scratch, name), (await readFile(join(scratch, name), "utf8")).replaceAll(old, "app-next"));
    }
    const starting = page.waitForEvent("worker");
    await page.reload();
    assert.ok((await starting).url().includes("/app-next/"));
    await page.locator(selectedRow).waitFor();
  } finally {
    await page.goto("about:blank");
    server.close();
  }
  // The copy is this test's own site.
  faults.splice(0, Infinity, ...faults.filter((fault) => !fault.includes(server.url)));
});

pageTest("typed source survives a reload, and Back returns to it", async ({ page }) => {
  await page.getByRole("button", { name: "Playground", exact: true }).click();
  const editor = page.locator(".playground textarea");
  await eventually(async () => assert.match(page.url(), /pc=.*view=playground&d=/));
  const typed = `${await editor.inputValue()}# mine\n`;
  await editor.fill(typed);
  await eventually(async () => assert.ok(linkText(page.url()).includes(typed)));
  await page.reload();
  await eventually(async () => assert.equal(await editor.inputValue(), typed));

  await page.locator(selectedRow).waitFor();
  await addressAt(page, "0x[0-9a-f]+");
  await page.getByRole("button", { name: "Explore", exact: true }).click();
  await eventually(async () => assert.match(page.url(), /pc=0x[0-9a-f]+&d=/));
  await page.getByTestId("open-in-playground").click();
  await eventually(async () => assert.match(await editor.inputValue(), /copy_block/));
  await eventually(async () => assert.match(page.url(), /view=playground/));
  await page.goBack();
  await page.getByTestId("open-in-playground").waitFor();
  await page.goBack();
  await eventually(async () => assert.equal(await editor.inputValue(), typed));
});
