// Does every exercise as a user would, in the real stack panel and table.
//
// The edits and answers come from the lessons' files, where gdb wrote them. The page does not use
// a prediction's answer, so a mark of "right" means that the simulator agrees with gdb.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { eventually, fixture, openFiles, pageTest, pcsOf, repository } from "./harness/index.js";
import { lessons, marked, read, solved, stepOnShow } from "./harness/lessons.js";

/** @typedef {import("playwright-core").Page} Page */

/** Carries out a step's `edit:`. @param {Page} page @param {string} edit */
async function make(page, edit) {
  const [kind, place] = edit.split(" ");
  if (kind === "method") {
    await page.getByLabel("Method of unwinding").selectOption(place);
  } else if (kind === "throw") {
    if ((await page.getByTestId("throw").getAttribute("aria-pressed")) === "false") {
      await page.getByTestId("throw").click();
    }
    await page.getByTestId("throw-type").fill(place);
    await page.getByTestId("throw-type").press("Enter");
  } else if (kind === "select") {
    await page.locator(`[data-testid="instruction"][data-pc="${place}"]`).click();
  } else {
    const box =
      kind === "word"
        ? page.locator(`[data-testid="stack-word"][data-address="${place}"]`)
        : page.getByLabel(`Register ${place}`, { exact: true });
    await box.fill(edit.split(" = ")[1]);
    await box.press("Enter");
  }
}

/** @param {Page} page @param {string} step */
async function write(page, step) {
  const check = page.getByRole("button", { name: "Check my answer" });
  await check.click();
  await marked(page, "wrong");
  assert.equal(await page.getByRole("button", { name: "Show me" }).count(), 0);
  await page.getByRole("button", { name: "Hint" }).click();
  await page.getByTestId("hint").getByText("The checker says").waitFor();
  await page.getByRole("button", { name: "Show me" }).waitFor();

  await page.getByTestId("source").fill(solved(step, await page.getByTestId("source").inputValue()));
  await check.click();
  await marked(page, "right");
}

/** An edit of the same kind that misses the goal. @param {string} edit */
function spoiled(edit) {
  const [kind, place] = edit.split(" ");
  return kind === "select" ? "" : edit.replace(/= .*/, kind === "word" ? `= ${place}` : "= 0x5");
}

for (const [position, { name: lesson }] of lessons.entries()) {
  pageTest(`the lesson "${lesson}" can be completed`, async ({ page }) => {
    await page.getByRole("button", { name: "Lessons" }).click();
    await page.locator(`a[href$="lesson=${lesson}"]`).click();
    for (const step of read(lesson)) {
      await stepOnShow(page, `${lesson}.${step.name}`);
      await page.getByTestId("instruction").first().waitFor();
      if (step.isWriting) {
        await write(page, step.name);
      } else {
        await page.getByTestId("frame").first().waitFor();
      }
      if (step.choices) {
        await page.getByRole("radio").nth(step.right).check();
      } else if (step.edit && spoiled(step.edit)) {
        await make(page, spoiled(step.edit));
        await marked(page, "wrong");
      }
      if (step.edit) await make(page, step.edit);
      for (let count = 0; count < step.steps; count++) await page.getByTestId("run-step").click();
      if (step.steps && !step.choices) await page.getByRole("button", { name: "Check my answer" }).click();
      if (step.edit || step.steps) await marked(page, "right");
      await page.getByRole("link", { name: /^(Next|All lessons)/ }).click();
    }
    const next = lessons[position + 1];
    if (next) {
      await page.waitForURL(new RegExp(`lesson=${next.name}$`));
      await page.getByRole("link", { name: "Lessons", exact: true }).click();
    }
    await page.waitForURL(/view=lessons$/);
    await page.reload();
    const done = page.getByTestId("lessons").getByRole("link", { name: "✓ done" });
    assert.match((await done.getAttribute("href")) ?? "", new RegExp(`lesson=${lesson}$`));
  });
}

pageTest("a wrong prediction is marked wrong, and can be tried again", async ({ url, visitFresh }) => {
  const step = read("cfa").find(({ name }) => name === "walk");
  assert.ok(step);
  const page = await visitFresh(`${url}#v=1&view=lessons&lesson=cfa.walk`);
  await page.getByRole("radio").nth((step.right + 1) % step.choices).check();
  assert.equal(await page.getByTestId("mark").count(), 0);
  await make(page, spoiled(step.edit));
  await marked(page, "astray");
  await page.getByRole("button", { name: "Do it for me" }).click();
  await marked(page, "wrong");
  assert.match(await page.getByTestId("mark").innerText(), /plot ← fill ← _start/);
  await page.getByRole("link", { name: /Do it again, missed/ }).waitFor();
  await page.getByRole("link", { name: "Lessons", exact: true }).click();
  await page.getByRole("link", { name: /What a CFA is.*0 of 6 right/ }).click();
  await marked(page, "wrong");

  await page.getByRole("button", { name: "Start this step again" }).click();
  await page.getByTestId("mark").waitFor({ state: "detached" });
  await eventually(async () => assert.equal((await pcsOf(page, "frame")).length, 4));
});

pageTest("the wrong instruction is marked wrong, and the checker gives nothing away", async ({ url, visitFresh }) => {
  const page = await visitFresh(`${url}#v=1&view=lessons&lesson=bug.find`);
  await page.getByTestId("instruction").filter({ hasText: "push rdx" }).click();
  await marked(page, "wrong");
  assert.equal(await page.getByTestId("fix").count(), 0);
  await page.getByRole("link", { name: "Next step" }).click();
  await page.getByTestId("fix").first().waitFor();
});

pageTest("the address bar follows the step, and Back returns to the one before", async ({ url, visitFresh }) => {
  const page = await visitFresh(`${url}#v=1&view=lessons&lesson=arm.rules`);
  await page.getByTestId("frame").first().waitFor();
  await page.getByRole("link", { name: "Next step" }).click();
  await page.waitForURL(/#v=1&view=lessons&lesson=arm\.chain$/);
  await page.getByTestId("frame").first().waitFor();
  await page.goBack();
  await stepOnShow(page, "arm.rules");
  await page.getByRole("radio").first().waitFor();
});

pageTest("a link to no step says so, and lists the lessons", async ({ url, visitFresh }) => {
  for (const slug of ["nothing", "cfa.nothing"]) {
    const page = await visitFresh(`${url}#v=1&view=lessons&lesson=${slug}`);
    assert.match(await page.getByTestId("problem").innerText(), new RegExp(`called ${slug}`));
    assert.equal(await page.getByTestId("lessons").getByRole("link").count(), lessons.length + 1);
  }
});

pageTest(
  "a lesson is fetched only when it is opened, and leaves the user's file open",
  async ({ page }) => {
    /** @type {string[]} */
    const fetched = [];
    page.on("request", (request) => fetched.push(...(request.url().match(/(?<=\/lessons\/).*/) ?? [])));
    await page.reload();
    await openFiles(page, fixture("cases/negate-ra-state/case.elf"));
    await page.getByRole("banner").getByText("case.elf").first().waitFor();
    assert.deepEqual(fetched, []);

    await page.getByRole("button", { name: "Lessons" }).click();
    await page.getByRole("link", { name: "What a CFA is" }).click();
    await page.getByTestId("frame").first().waitFor();
    assert.deepEqual(fetched, ["index.md", "cfa.md", "programs/cfa.elf", "stacks/cfa.call.json"]);
    await page.getByRole("button", { name: "Explore", exact: true }).click();
    await page.getByRole("banner").getByText("case.elf").first().waitFor();
  },
  { serviceWorkers: "block" },
);

pageTest("every term that a lesson marks is in the glossary", async ({ page }) => {
  const path = join(repository, "crates/unwind-core/src/glossary.txt");
  const headings = readFileSync(path, "utf8").match(/(?<=\n\n)[\w -]+(?=:)/g) ?? [];
  const known = headings.flatMap((heading) => heading.split(" "));
  const used = lessons.flatMap(({ name }) => read(name).flatMap((step) => step.terms));
  assert.deepEqual(used.filter((term) => !known.includes(term)), []);

  await page.getByRole("button", { name: "Lessons" }).click();
  await page.getByRole("link", { name: "What a CFA is" }).click();
  await page.getByTestId("lesson").locator(".term").first().focus();
  assert.match(await page.getByRole("tooltip").innerText(), /Return address/);
});
