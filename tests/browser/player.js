// What a person does in the play page.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { reads, visit } from "./kit.js";

export const variable = (page, name) => page.locator("#variables tr", { has: page.getByText(name, { exact: true }) }).locator("td").nth(1);

export const atFrame = (page, frame) => reads(page.locator("#frame"), new RegExp(`^${frame}$`));

export async function open(t, here, ...args) {
  const page = await visit(t, (await here.serve("open", ...args)).url);
  await reads(page.locator("#frame"), /\d/);
  return page;
}

export async function submit(page, form, text) {
  await page.locator(`#${form} input`).fill(text);
  await page.keyboard.press("Enter");
}

/** Gives the file, and what the page says of it. */
export async function save(page, name) {
  await submit(page, "save", name);
  return { file: await page.locator("#saved code").first().innerText(), said: await page.locator("#saved").innerText() };
}

/** Checks the screen, saves, and gives the text of a scenario that passes. */
export async function saveAndRun(page, here, name) {
  await page.locator("#screenshot").click();
  const { file } = await save(page, name);
  const { exit, passed } = await here.run("test", file);
  assert.deepEqual({ exit, passed }, { exit: 0, passed: 1 });
  return readFileSync(here.file(file), "utf8");
}
