// Using the page by keyboard alone.

import assert from "node:assert/strict";

/** @typedef {import("playwright-core").Locator} Locator */

/** A small laptop's window. */
export const LAPTOP = { width: 1366, height: 650 };

const MOST_TABS = 300;

/** @param {Locator} target */
const hasFocus = (target) => target.evaluate((element) => element === document.activeElement);

/** Presses Tab or Shift+Tab until the target has the focus, and sees that it is then in sight. @param {Locator} target */
export async function tabTo(target) {
  const { keyboard } = target.page();
  for (let count = 0; ; count++) {
    const key = await target.evaluate((element) => {
      const active = document.activeElement ?? document.body;
      if (element.contains(active)) return null;
      const isBehind = active.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_PRECEDING;
      return isBehind ? "Shift+Tab" : active.matches(".editor > textarea") ? "Escape Tab" : "Tab";
    });
    if (!key) break;
    assert.ok(count < MOST_TABS, `Tab does not lead to ${target}`);
    for (const one of key.split(" ")) await keyboard.press(one);
  }
  assert.ok(await isInSight(target), `${target} has the focus, but is out of sight`);
}

/** Whether its middle is what the window shows there. @param {Locator} target */
export function isInSight(target) {
  return target.evaluate((element) => {
    const { left, top, width, height } = element.getClientRects()[0];
    return element.contains(document.elementFromPoint(left + width / 2, top + Math.min(height / 2, 40)));
  });
}

/** Uses a button or a link. @param {Locator} target */
export async function activate(target) {
  await tabTo(target);
  await target.page().keyboard.press("Enter");
}

/** Replaces what a box holds. @param {Locator} box @param {string} text */
export async function typeInto(box, text) {
  await tabTo(box);
  await box.page().keyboard.press("ControlOrMeta+a");
  await box.page().keyboard.insertText(text);
}

/** Reaches a radio button by the arrow keys, which pass over others. @param {Locator} group @param {Locator} radio */
export async function choose(group, radio) {
  await radio.waitFor();
  const { keyboard } = group.page();
  await tabTo(group);
  for (let count = 0; !(await hasFocus(radio)); count++) {
    assert.ok(count < MOST_TABS, `the arrow keys do not lead to ${radio}`);
    await keyboard.press("ArrowDown");
  }
  await keyboard.press("Space");
}

/** Reaches an option by the arrow keys. @param {Locator} select @param {string} value */
export async function select(select, value) {
  await tabTo(select);
  const distance = await select.evaluate((/** @type {HTMLSelectElement} */ element, value) => {
    return [...element.options].findIndex((option) => option.value === value) - element.selectedIndex;
  }, value);
  for (let count = 0; count < Math.abs(distance); count++) {
    await select.page().keyboard.press(distance > 0 ? "ArrowDown" : "ArrowUp");
  }
}
