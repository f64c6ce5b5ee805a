// One function on the page: its rows, timeline, code and bytes.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { DESKTOP, eventually, fixture, libc, openFiles, pageTest, pcsOf, search } from "./harness/index.js";
import { expectRows, expectSelected, expectText, readelfRows } from "./harness/rows.js";

/** @typedef {import("./harness/index.js").Page} Page */

/** copy_block in the bundled example, from `readelf -wF web/example/reader.elf`. @type {import("./harness/rows.js").Row[]} */
const COPY_BLOCK = [
  ["0x400253", "rsp+8"],
  ["0x400254", "rsp+16"],
  ["0x400258", "rsp+24"],
  ["0x40025f", "rsp+48"],
  ["0x400280", "rsp+24"],
  ["0x400281", "rsp+16"],
  ["0x400282", "rsp+8"],
  ["0x400283", "rsp+48"],
];

/** @param {Page} page @param {string} name */
const button = (page, name) => page.getByRole("button", { name, exact: true });
/** @param {Page} page @param {string} pc */
const instruction = (page, pc) => page.locator(`[data-testid=instruction][data-pc="${pc}"]`);
/** @param {Page} page @param {string} pc */
const row = (page, pc) => page.locator(`[data-testid=rule-row][data-pc="${pc}"]`);

pageTest("the first visit shows the example, with every part on one screen", async ({ page }) => {
  await expectRows(page, COPY_BLOCK);
  await expectSelected(page, "0x40025f");
  await expectText(page.getByTestId("sentence"), /copy_block\+0x1b .* is rsp\+48\. The return address is saved at CFA-8, rbp at CFA-16 and rbx at CFA-24\..* sub rsp, 0x18/);
  for (const part of ["search", "timeline", "rule-row", "instruction", "bytes", "stack-word", "frame"]) {
    const box = await page.getByTestId(part).first().boundingBox();
    assert.ok(box && box.x + box.width <= DESKTOP.width && box.y + box.height <= DESKTOP.height, part);
  }
});

pageTest("in libc, find a function, scrub, edit the return address and see frame 1 change", async ({ page }) => {
  const tool = (/** @type {string} */ name, /** @type {string} */ flag) => execFileSync(name, [flag, libc()], { encoding: "utf8", maxBuffer: 1 << 28 });
  const symbols = tool("nm", "-D");
  const addressOf = (/** @type {string} */ name) => BigInt(`0x${symbols.match(new RegExp(`^(\\w+) . ${name}@@`, "m"))?.[1]}`);
  const rows = readelfRows(tool("readelf", "-wNF"), addressOf("puts"));

  await openFiles(page, libc());
  await search(page, "puts");
  await expectRows(page, rows);
  await expectSelected(page, rows[0][0]);

  const box = await page.getByTestId("timeline").boundingBox();
  assert.ok(box);
  await page.mouse.move(box.x + box.width / 2, box.y + 60);
  await page.mouse.down();
  await page.mouse.move(box.x + box.width + 20, box.y + 60, { steps: 4 });
  await expectSelected(page, rows[rows.length - 1][0]);
  await page.mouse.move(box.x + box.width / 3, box.y + 60, { steps: 4 });
  await page.mouse.up();

  const slot = await eventually(async () => {
    const pc = await page.locator("[role=row][aria-current] [data-testid=instruction]").getAttribute("data-pc");
    assert.ok(BigInt(pc ?? "") < BigInt(rows[rows.length - 1][0]));
    const [innermost, caller] = await pcsOf(page, "frame");
    assert.equal(innermost, pc);
    const words = await page.getByTestId("stack-word").evaluateAll((all) => all.map((word) => [word.dataset.address, /** @type {HTMLInputElement} */ (word).value]));
    const found = words.find(([, value]) => BigInt(`0x0${value?.replace(/^0x/, "")}`) === BigInt(caller ?? ""));
    assert.ok(found);
    return page.locator(`[data-testid=stack-word][data-address="${found[0]}"]`);
  });
  const elsewhere = `0x${(addressOf("fclose") + 0x20n).toString(16)}`;
  await slot.fill(elsewhere);
  await slot.press("Enter");
  await eventually(async () => assert.equal((await pcsOf(page, "frame"))[1], elsewhere));
});

pageTest("the keyboard steps by instruction and by row, and follows a call", async ({ page }) => {
  await expectSelected(page, "0x40025f");
  await page.getByTestId("timeline").focus();
  for (const key of ["Home", "ArrowRight", "ArrowRight"]) await page.keyboard.press(key);
  await expectText(page.getByTestId("sentence"), /copy_block\+0x4 /);
  await expectSelected(page, "0x400254");
  await page.keyboard.press("End");
  await expectSelected(page, "0x400283");
  for (let count = 0; count < 5; count++) await page.keyboard.press("Shift+ArrowLeft");
  await expectText(page.getByTestId("sentence"), /copy_block\+0xc /);

  await page.getByRole("grid").press("Enter");
  await expectText(page.getByTestId("function-name"), /^fill$/);
  await expectText(page.getByRole("option", { selected: true }), /^fill/m);
  await page.getByRole("listbox").press("ArrowUp");
  await expectText(page.getByTestId("function-name"), /^give_up$/);
  await page.keyboard.press("/");
  await page.keyboard.type("read_al\n");
  await expectText(page.getByTestId("function-name"), /^read_all$/);
});

pageTest("Back and Forward return to the rows that were chosen", async ({ page }) => {
  const choose = async (/** @type {() => Promise<void>} */ act, /** @type {string} */ pc) => {
    await act();
    await expectSelected(page, pc);
    await eventually(async () => assert.match(page.url(), new RegExp(`pc=${pc}`)));
  };
  await choose(() => row(page, "0x400258").click(), "0x400258");
  await choose(() => search(page, "main"), "0x40039d");
  await page.goBack();
  await expectSelected(page, "0x400258");
  await page.goForward();
  await expectSelected(page, "0x40039d");
});

pageTest("a byte, an opcode, a rule and an instruction each light the other three", async ({ page }) => {
  await button(page, "bytes").click();
  // push rbx is followed by DW_CFA_offset rbx, 3, which is 83 03.
  const four = [
    page.getByTestId("field").filter({ hasText: "83 03" }),
    row(page, "0x400258").getByText("offset rbx"),
    row(page, "0x400258").getByText("[CFA-24]"),
    instruction(page, "0x400257"),
  ];
  for (const pointed of four) {
    await page.mouse.move(0, 0);
    await eventually(async () => assert.equal(await page.locator(".function-pane .lit").count(), 0));
    await pointed.hover();
    for (const other of four) await eventually(async () => assert.match((await other.getAttribute("class")) ?? "", /\blit\b/));
    assert.doesNotMatch((await instruction(page, "0x400253").getAttribute("class")) ?? "", /\blit\b/);
  }
  await row(page, "0x400258").getByText("[CFA-8]").hover();
  await expectText(page.getByRole("tooltip"), /Set by offset in the CIE/);
  await four[0].focus();
  await expectText(page.getByRole("tooltip"), /register 3, 3 × −8 = CFA−24/);
});

pageTest("the stepper builds the row and the remembered state, and directives are exported", async ({ page }) => {
  await button(page, "step through").click();
  const stepper = page.getByTestId("stepper");
  await expectText(stepper, /1 of \d+, in the CIE.*CFA = rsp\+8.*nothing/s);
  // From `readelf -wf`: remember_state is the 12th opcode, and restore_state the 19th and last.
  await stepper.getByRole("slider").fill("11");
  await expectText(page.getByTestId("remembered"), /CFA = rsp\+48/);
  await button(page, "Next opcode").click();
  await expectText(stepper, /Row at 0x400280CFA = rsp\+24/);
  await stepper.getByRole("slider").press("End");
  await expectText(stepper, /19 of 19.*Row at 0x400283CFA = rsp\+48.*nothing/s);

  await button(page, "as .cfi directives").click();
  await expectText(page.getByTestId("directives"), /copy_block\+0x5 \*\/\n\t\.cfi_def_cfa_offset 24\n\t\.cfi_offset %rbx, -24/);
});

pageTest("formats are switched and compared, and the syntax is remembered", async ({ page }) => {
  const formats = page.getByRole("group", { name: "Unwind format" });
  const headings = () => page.getByRole("grid").getByRole("columnheader").allTextContents();
  await formats.getByText(".sframe").click();
  await eventually(async () => assert.deepEqual((await headings()).slice(2), ["CFA", "rip", "rbp", "Set by"]));
  await expectRows(page, COPY_BLOCK);
  await formats.getByText("compare").click();
  await eventually(async () => assert.deepEqual((await headings()).slice(2, -1), [".sframeCFA", "rip", "rbp", ".eh_frameCFA", "rip", "rbp", "rbx"]));
  assert.equal(await page.getByText("formats differ").count(), 0);

  await page.getByRole("button", { name: /Switch to AT&T/ }).click();
  await expectText(instruction(page, "0x40025b"), /sub\w* \$0x18, ?%rsp/);
  await page.goto("about:blank");
  await page.goBack();
  await page.goto(page.url().replace(/#.*/, ""));
  await expectText(instruction(page, "0x40025b"), /sub\w* \$0x18, ?%rsp/);
});

pageTest("the timeline shows the depth under a frame pointer, and says when it has no code", async ({ page, visitFresh }) => {
  // `objdump -d` shows three pushes before the array of variable length.
  await search(page, "read_record");
  const timeline = page.getByTestId("timeline");
  await expectText(timeline.locator(".level"), /^varies\n32\n[^]*8$/);
  await expectText(timeline.locator("g.run-time"), /^rbp\+16$/);
  await expectText(timeline.locator(".cursor"), /^CFA = rsp\+8 · depth 8$/);
  await timeline.click();
  await expectText(timeline.locator(".cursor"), /^CFA = rbp\+16 · depth set at run time$/);

  // The address bar's link holds no code.
  await openFiles(page, fixture("cases/register-expressions/case.elf"));
  await search(page, "0x4000d7");
  await expectText(timeline.locator(".cursor"), /^CFA = rsp\+16 · depth 16$/);
  await page.waitForURL(/4000d7/);
  const linked = (await visitFresh(page.url())).getByTestId("timeline");
  await expectText(linked.locator(".caption"), /^rule's offset; depth unknown$/);
  await expectText(linked.locator(".cursor"), /^CFA = rsp\+16$/);
});

pageTest("terms are explained on focus and in the glossary", async ({ page }) => {
  await page.getByTestId("sentence").locator("[data-term=cfa]").focus();
  await expectText(page.getByRole("tooltip"), /canonical frame address/);
  await page.keyboard.press("Escape");
  await eventually(async () => assert.equal(await page.getByRole("tooltip").count(), 0));
  await button(page, "Glossary").click();
  await page.getByLabel("Find a term").fill("red zone");
  await eventually(async () => assert.deepEqual(await page.getByRole("term").allTextContents(), ["Red zone"]));
});
