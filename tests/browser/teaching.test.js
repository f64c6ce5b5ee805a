// From a teacher's screen to a student's marked answer, by keyboard alone; and the embedded view.

import assert from "node:assert/strict";

import { eventually, pageTest, pcsOf } from "./harness/index.js";
import { LAPTOP, activate, choose, isInSight, tabTo, typeInto } from "./harness/keys.js";
import { marked } from "./harness/lessons.js";

/** @typedef {import("playwright-core").Page} Page */

const MARKUP = "<img src=x onerror=alert(1)> **bold** `code` [here](https://example.org) {a|b}";

/** @param {Page} page @param {string} name */
const button = (page, name) => page.getByRole("button", { name, exact: true });

/** @param {Page} page @param {string} text */
async function returnTo(page, text) {
  await typeInto(page.getByTestId("stack-word").and(page.locator(".hue-ra")).first(), text);
  await page.keyboard.press("Enter");
}

/** The link in the open dialog, once it is of all that was typed. @param {Page} page */
async function copied(page) {
  await button(page, "Copy link").and(page.locator(":enabled")).waitFor();
  await tabTo(page.getByTestId("share-link"));
  return page.getByTestId("share-link").inputValue();
}

/** @param {Page} page @param {string} kind @param {Record<string, string>} fields */
async function setExercise(page, kind, fields) {
  await activate(page.getByTestId("share"));
  await activate(button(page, "Make an exercise"));
  await choose(page.getByRole("radiogroup", { name: "Kind" }), page.getByRole("radio", { name: kind }));
  for (const [label, text] of Object.entries(fields)) await typeInto(page.getByLabel(label, { exact: true }), text);
  await page.getByText("A link cannot keep its answer secret").waitFor();
  return copied(page);
}

/** @param {Page} page */
async function handIn(page) {
  await activate(button(page, "Hand in"));
  const link = await copied(page);
  await page.keyboard.press("Escape");
  return link;
}

pageTest("a prediction, in which the teacher's text stays text", async ({ page, visitFresh }) => {
  await returnTo(page, "0x10");
  const fields = { Question: `${MARKUP}\n### Why`, "Right answer": `It is lost: ${MARKUP}`, "Wrong answers": "Nothing\nAll is well", Hint: MARKUP };
  const link = await setExercise(page, "Predict", fields);

  for (const [name, mark] of [["It is lost", "right"], ["Nothing", "wrong"]]) {
    const student = await visitFresh(link);
    await activate(button(student, "Hint"));
    await choose(student.getByRole("radiogroup"), student.getByRole("radio", { name }));
    const guide = student.getByTestId("lesson");
    assert.equal((await guide.innerText()).split(MARKUP).length - 1, 3);
    assert.equal(await guide.locator("img, a, code, strong").count(), 0);

    await activate(button(student, "Check my answer"));
    await marked(student, mark);
    const teacher = await visitFresh(await handIn(student));
    await marked(teacher, mark);
    assert.ok(await teacher.getByRole("radio", { name }).isChecked());
  }
}, { viewport: LAPTOP });

pageTest("a goal, whose answer shows the student's stack", async ({ page, visitFresh }) => {
  await returnTo(page, "0x10");
  const student = await visitFresh(await setExercise(page, "Reach a goal", { Question: "Lose the caller." }));
  await student.getByTestId("frame").nth(2).waitFor();
  await returnTo(student, "0x20");
  await marked(student, "right");

  const teacher = await visitFresh(await handIn(student));
  await marked(teacher, "right");
  await eventually(async () => assert.equal((await pcsOf(teacher, "frame"))[1], "0x20"));
}, { viewport: LAPTOP });

pageTest("directives to write, from the playground", async ({ page, visitFresh }) => {
  await activate(button(page, "Playground"));
  await page.getByTestId("frame").first().waitFor();
  const whole = await page.getByTestId("source").inputValue();
  const student = await visitFresh(await setExercise(page, "Write the directives", { Question: "Describe it." }));
  await activate(button(student, "Check my answer"));
  await marked(student, "wrong");

  await typeInto(student.getByTestId("source"), whole);
  await activate(button(student, "Check my answer"));
  await marked(student, "right");
  const teacher = await visitFresh(await handIn(student));
  await marked(teacher, "right");
  assert.equal(await teacher.getByTestId("source").inputValue(), whole);
}, { viewport: LAPTOP });

for (const viewport of [{ width: 1000, height: 560 }, { width: 760, height: 560 }]) {
  pageTest(`an embedded view ${viewport.width} wide shows the table, the stack or both, fits, and runs`, async ({ page, visitFresh }) => {
    await page.getByTestId("frame").first().waitFor();
    await page.getByTestId("share").click();
    await page.getByTestId("share-embed").check();
    for (const [panes, expected] of Object.entries({ table: [true, false], stack: [false, true], both: [true, true] })) {
      const before = await copied(page);
      await page.getByRole("radio", { name: panes }).check();
      await eventually(async () => assert.notEqual(await copied(page), before));

      const embedded = await visitFresh(await copied(page));
      const parts = [embedded.locator(".virtual-rows [aria-current]"), embedded.locator(".stack-words > .key").last()];
      const shown = () => Promise.all(parts.map(async (part) => (await part.isVisible()) && isInSight(part)));
      await eventually(async () => assert.deepEqual(await shown(), expected));
      const size = await embedded.evaluate(() => [document.documentElement.scrollWidth, document.documentElement.scrollHeight]);
      assert.deepEqual(size, [viewport.width, viewport.height]);
      if (panes === "table") continue;

      assert.ok(await isInSight(embedded.getByTestId("run-step")));
      const [pc] = await pcsOf(embedded, "frame");
      await embedded.getByTestId("run-step").click();
      await eventually(async () => assert.notEqual((await pcsOf(embedded, "frame"))[0], pc));
    }
  }, { viewport });
}
