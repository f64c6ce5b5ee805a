// Running the code: steps forwards and back, edits, signals, long runs and links.

import assert from "node:assert/strict";
import { join } from "node:path";

import { eventually, pageTest, pcsOf, repository, search, unwindx } from "./harness/index.js";

/** @typedef {import("playwright-core").Page} Page */

/** The CLI's run of the example, which other tests hold against qemu. @type {{ pc: string, wrong?: string }[]} */
const TRACE = unwindx("run", "--json", join(repository, "web/example/reader.elf"), "main")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

const SPIN = `spin:
    .cfi_startproc
1:  inc %rax
    jmp 1b
    .cfi_endproc
`;

/** @param {Page} page @param {string} testId @param {RegExp} words */
const says = (page, testId, words) => eventually(async () => assert.match(await page.getByTestId(testId).first().innerText(), words));

/** The stack and the table are both at this step. @param {Page} page @param {number} step */
function isAt(page, step) {
  return eventually(async () => {
    assert.equal(await page.getByTestId("run-position").getAttribute("data-step"), String(step));
    assert.equal((await pcsOf(page, "frame"))[0], TRACE[step].pc);
    assert.equal(await page.locator("[aria-current] [data-testid=instruction]").getAttribute("data-pc"), TRACE[step].pc);
  });
}

/** @param {Page} page @param {string} name */
async function show(page, name) {
  await search(page, name);
  await says(page, "frame", new RegExp(`#0 ${name}\\s`));
}

pageTest("steps go forwards and back, by button and by key, however fast they come", async ({ page }) => {
  await show(page, "main");
  await page.getByTestId("run-step").click();
  await isAt(page, 1);
  await says(page, "run-last", /rax = 0x400400/);
  for (let count = 0; count < 29; count++) await page.keyboard.press("s");
  await isAt(page, 30);
  await page.getByTestId("run-back").click();
  await page.keyboard.press("b");
  await isAt(page, 28);

  await page.getByTestId("run-end").click();
  await says(page, "run-stop", /main returned/);
  await page.getByTestId("run-restart").click();
  await isAt(page, 0);
  await page.getByTestId("run-quit").click();
  await page.getByText("An example, made up").waitFor();
});

pageTest("a run stops where the table is wrong, and its link and a reload open there", async ({ page, visitFresh }) => {
  const step = TRACE.findIndex((line) => line.wrong);
  await show(page, "main");
  // GCC's own slip with rbp in `parse_header` comes first.
  await page.getByTestId("run-wrong").click();
  await says(page, "run-register", /caller's rbx/);
  await page.getByTestId("run-wrong").click();
  await isAt(page, step);
  await says(page, "run-parting", /CFA at rsp\+16, and it is at rsp\+8/);
  await says(page, "run-caller", /✗ #1 read_record/);

  const other = await eventually(async () => {
    const visitor = await visitFresh(page.url());
    await visitor.getByTestId("frame").first().waitFor();
    assert.deepEqual(await visitor.getByTestId("run-position").allInnerTexts(), [`Step ${step}`]);
    return visitor;
  });
  await says(other, "run-parting", /CFA at rsp\+16, and it is at rsp\+8/);
  await other.getByTestId("run-step").click();
  await isAt(other, step + 1);
  await page.reload();
  await isAt(page, step);
});

pageTest("a return goes to the edited address, and undo takes the edit back", async ({ page }) => {
  await show(page, "scramble");
  await page.getByTestId("run-arguments").pressSequentially("[8]");
  await page.keyboard.press("Enter");
  await page.getByText("A run of scramble([8])").waitFor();
  const before = await pcsOf(page, "frame");
  const slot = page.getByLabel(/RA →/).first();
  await slot.fill("fill");
  await slot.press("Enter");
  await says(page, "run-parting", /stops short/);
  await page.getByTestId("run-out").click();
  await says(page, "frame", /#0 fill\s/);

  await page.getByRole("button", { name: "undo" }).click();
  await eventually(async () => assert.deepEqual(await pcsOf(page, "frame"), before));
});

pageTest("a branch on an unknown asks, and a signal frame is walked through", async ({ page }) => {
  await show(page, "fill");
  await page.getByTestId("run-end").click();
  await says(page, "run-choice", /which was not given/);
  await page.getByTestId("run-taken").click();
  await says(page, "run-last", /^j/);

  const before = await pcsOf(page, "frame");
  await page.getByTestId("run-interrupt").click();
  await says(page, "frame", /signal trampoline/);
  assert.deepEqual((await pcsOf(page, "frame")).slice(1), before);
  assert.equal(await page.getByTestId("run-parting").count(), 0);
  await page.getByTestId("run-back").click();
  await eventually(async () => assert.deepEqual(await pcsOf(page, "frame"), before));
});

pageTest("bad arguments are refused and kept, and an endless run can be paused", async ({ page, url }) => {
  await page.goto(`${url}#v=1&view=playground`);
  await page.getByTestId("source").fill(SPIN);
  await says(page, "frame", /#0 spin/);
  await page.getByTestId("run-arguments").fill("1.5");
  await page.keyboard.press("Enter");
  await says(page, "problem", /argument 1, .?1\.5/);
  assert.equal(await page.getByTestId("run-arguments").inputValue(), "1.5");

  await page.getByTestId("run-arguments").fill("1");
  await page.keyboard.press("Enter");
  await page.getByTestId("run-end").click();
  await page.getByTestId("run-pause").click();
  await page.getByTestId("run-step").waitFor();
  const step = async () => Number(await page.getByTestId("run-position").getAttribute("data-step"));
  await eventually(async () => assert.ok((await step()) > 100_000));
  assert.equal(await page.getByTestId("run-stop").count(), 0);
});
