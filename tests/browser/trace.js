import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { LONG_NAME, MARKUP, PHONE, look, reads, visit, workspace } from "./kit.js";

async function viewFailure(t, here, ...args) {
  const { exit, scenarios: [failed] } = await here.run("test", "--model", "cgb", ...args);
  assert.equal(exit, 1);
  return visit(t, pathToFileURL(here.file(failed.files.trace)).href);
}

test("the viewer opens on a slow build's failure, and its command reopens that moment", async (t) => {
  const here = workspace(t);
  const page = await viewFailure(t, here, "--rom", "builds/slow.gb", "--filter", "winning");

  await reads(page.locator(".failure").first(), /dropped \d+ frames[^]*in orchard[^]*compute_wind_table/);
  await reads(page.locator("#legend"), /[1-9]\d* frames dropped/);
  await look(page, "trace-budget");

  await page.locator("#steps button", { hasText: "player_x >= 166" }).click();
  assert.deepEqual(await page.locator("tr.changed", { hasText: /^score/ }).locator("td").allInnerTexts(), ["score", "0", "30"]);
  await reads(page.locator(".inputs"), /^right:\d+$/);
  await reads(page.locator("#detail .events"), /coin\s+score=30 coins=3/);
  const [before, after] = await page.locator("figure img").evaluateAll((images) => images.map((image) => [image.naturalWidth, image.src]));
  assert.deepEqual([before[0], after[0]], [160, 160]);
  assert.notEqual(before[1], after[1]);
  await look(page, "trace-step");

  await page.keyboard.press("ArrowDown");
  await reads(page.locator("#detail h3"), /^play right\+a:8$/);
  await page.keyboard.press("Enter");
  assert.equal(await page.locator("#detail h3").innerText(), "play right+a:8");

  const shot = page.locator("#strip button").nth(12);
  await shot.click();
  const [, ...command] = (await page.locator(".command code").innerText()).split(" ");
  const player = await visit(t, (await here.serve(...command)).url);
  await reads(player.locator("#frame"), new RegExp(`^${await shot.innerText()}$`));
  assert.equal(await player.locator("#screen").getAttribute("src"), await shot.locator("img").getAttribute("src"));
});

test("the viewer shows a screenshot's difference, the steps that did not run, and names as text", async (t) => {
  const here = workspace(t);
  const scenario = (frames) => `name = '${MARKUP}'\nsetup = "meadow.setup.toml"
    steps = [{ mark = '${MARKUP}${LONG_NAME}' }, { play = "right:${frames}" }, { screenshot = "walk", masks = [[0, 0, 160, 16]] }, { play = "a:1" }]`;
  writeFileSync(here.file("scenarios/walk.scenario.toml"), scenario(20));
  assert.equal((await here.run("test", "--update", "--model", "cgb", "--filter", "walk")).exit, 0);
  writeFileSync(here.file("scenarios/walk.scenario.toml"), scenario(26));
  const page = await viewFailure(t, here, "--filter", "walk");

  assert.equal(await page.locator("#title").innerText(), MARKUP);
  await reads(page.locator(".failure"), /\d+ pixels changed/);
  assert.ok((await page.locator(".failure img").evaluate((image) => image.naturalWidth)) > 3 * 160);
  assert.deepEqual(await page.locator("#steps .file").allInnerTexts(), ["scenarios/meadow.setup.toml", "scenarios/walk.scenario.toml"]);
  assert.equal(await page.locator("#steps .skipped").count(), 1);
  await look(page, "trace-screenshot");
  await page.setViewportSize(PHONE);
  await look(page, "trace-narrow");
});

test("the viewer shows the variables of the moment that its command reopens", async (t) => {
  const here = workspace(t);
  writeFileSync(here.file("scenarios/walk.scenario.toml"), `setup = "meadow.setup.toml"
    steps = [{ play = "right:80" }, { poke = { lives = 7 } }, { expect = "player_x == 0" }]`);
  const page = await viewFailure(t, here, "--filter", "walk");
  const shown = async (heading, name) => {
    const column = (await page.locator("#detail th").allInnerTexts()).findIndex((text) => heading.test(text));
    return page.locator("#detail tr", { hasText: new RegExp(`^${name}`) }).locator("td").nth(column).innerText();
  };
  const reopen = async () => {
    const [, ...command] = (await page.locator(".command code").innerText()).split(" ");
    return visit(t, (await here.serve(...command)).url);
  };

  await page.locator("#strip button").nth(-2).click();
  const x = await shown(/^frame \d+$/i, "player_x");
  assert.notEqual(x, await shown(/^after$/i, "player_x"));
  await reads((await reopen()).locator("body"), new RegExp(`player_x\\s*${x}\\b`));
  await look(page, "trace-during");

  await page.locator("#steps button", { hasText: "play right:80" }).click();
  assert.deepEqual([await shown(/^after$/i, "lives"), await shown(/^reopened$/i, "lives")], ["3", "7"]);
  await reads((await reopen()).locator("body"), /lives\s*7\b/);
});
