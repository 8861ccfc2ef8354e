import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { look, reads, workspace } from "./kit.js";
import { atFrame, open, saveAndRun, submit, variable } from "./player.js";

const picture = (page) => page.locator("#screen").getAttribute("src");

test("going back keeps what came later, until it is discarded", async (t) => {
  const here = workspace(t);
  const page = await open(t, here, "builds/healthy.gb");
  await page.locator("#pad .right").click();
  await page.keyboard.press("Shift+.");
  await page.locator("#pad .right").click();
  await page.getByLabel("Expect score").click();
  await reads(page.locator("#route"), /score = \d+/);
  const [route, end] = [await page.locator("#route").innerText(), await picture(page)];

  await page.keyboard.press("Shift+,");
  await atFrame(page, 120);
  assert.equal(await page.locator("#route").innerText(), route);
  await reads(page.locator("#later"), /60 frames and 1 check/);
  await page.keyboard.down("x");
  await page.keyboard.press(".");
  await page.keyboard.up("x");
  await reads(page.locator("#notice"), /would replace what was played/);
  await look(page, "play-behind");

  await page.keyboard.press(".");
  await page.getByLabel("Expect lives").click();
  await page.keyboard.press("Shift+.");
  await atFrame(page, 180);
  assert.equal(await picture(page), end);
  await page.keyboard.press(",");
  assert.match(await saveAndRun(page, here, "kept"), /none:120 right:1"[^]*lives[^]*"right:58"[^]*frame-179[^]*"right:1"[^]*score/);

  await page.keyboard.press("Shift+,");
  await page.locator("#discard").click();
  await page.locator("#pad .b").click();
  await page.locator("#step").click();
  await reads(page.locator("#route"), /^play\s+none:119 b:1$/);
});

test("going back late in a long run plays few frames again", async (t) => {
  const here = workspace(t);
  const daemon = await here.startDaemon();
  const page = await open(t, here, "builds/healthy.gb", "--frame", "18000");
  const before = await daemon.framesPlayed();

  await page.keyboard.press(",");
  await atFrame(page, 17999);

  const played = (await daemon.framesPlayed()) - before;
  assert.ok(before >= 18000 && played <= 300, `${played} frames`);
});

test("an archive and a scenario go back past where they were opened, and through a poke", async (t) => {
  const here = workspace(t);
  const first = `[{ play = "none:30 start:2 none:8" }, { poke = { lives = 7 } }, { play = "right:30" }]`;
  writeFileSync(here.file("scenarios/poked.scenario.toml"), `rom = "../builds/healthy.gb"\nsteps = ${first}`);
  writeFileSync(here.file("scenarios/later.scenario.toml"), `setup = "poked.scenario.toml"\nsteps = [{ play = "none:29" }]`);
  await here.run("test", "--trace", "--out", "kept", "--filter", "poked");

  for (const [name, frame, ...args] of [
    ["archive", 69, "kept/poked.cgb/run.fsrec", "--frame", "69"],
    ["scenario", 99, "scenarios/later.scenario.toml"],
  ]) {
    const page = await open(t, here, ...args);
    const end = await picture(page);
    for (let presses = 0; presses < 3; presses++) await page.keyboard.press("Shift+,");
    await reads(page.locator("#notice"), /before frame 0/);
    await page.keyboard.press("End");
    await atFrame(page, frame);
    assert.equal(await picture(page), end);

    await page.keyboard.press("Shift+,");
    for (let at = frame - 60; at < 39; at++) await page.keyboard.press(".");
    await atFrame(page, 39);
    await reads(variable(page, "lives"), /^3$/);
    await page.keyboard.press(".");
    await reads(variable(page, "lives"), /^7$/);
    await page.keyboard.press(".");
    await page.keyboard.press("Delete");
    await page.getByLabel("Expect lives").click();
    const scenario = await saveAndRun(page, here, name);
    assert.match(scenario, /rom = "..\/builds\/healthy.gb"[^]*poke[^]*"right:1" \},\s+\{ expect = \{ lives = 7/);
  }

  const page = await open(t, here, "scenarios/later.scenario.toml");
  await page.keyboard.press(",");
  await submit(page, "mark", "too early");
  await reads(page.locator("#notice"), /discard what follows/);
  await page.locator("#discard").click();
  assert.match(await saveAndRun(page, here, "shorter"), /setup = "poked.scenario.toml"[^]*"none:28"/);
});
