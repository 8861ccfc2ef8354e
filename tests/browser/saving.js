import assert from "node:assert/strict";
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { PHONE, look, reads, workspace } from "./kit.js";
import { open, save, saveAndRun } from "./player.js";

function build(here, name) {
  for (const kind of ["gb", "noi", "cdb"]) copyFileSync(here.file(`builds/${name}.${kind}`), here.file(`game.${kind}`));
}

/** A cartridge that runs these bytes from its entry point. */
function tinyRom(code) {
  const rom = Buffer.alloc(32 << 10);
  rom.set([0x00, 0xc3, 0x50, 0x01], 0x100);
  rom.set(code, 0x150);
  rom[0x14d] = -(0x14d - 0x134);
  return rom;
}

async function failingArchive(here, start) {
  writeFileSync(here.file("scenarios/boot.setup.toml"), `rom = "../game.gb"\nsteps = [{ play = "none:30" }]`);
  writeFileSync(here.file("scenarios/bug.scenario.toml"), `${start}\nsteps = [{ play = "none:30 right:40" }, { expect = { lives = 9 } }]`);
  return (await here.run("test", "scenarios/bug.scenario.toml")).scenarios[0].files.archive;
}

for (const start of [`rom = "../game.gb"`, `setup = "boot.setup.toml"`]) {
  test(`a scenario saved from the archive of one with ${start} follows the project's builds`, async (t) => {
    const here = workspace(t);
    build(here, "healthy");
    const page = await open(t, here, await failingArchive(here, start));
    await page.getByLabel("Expect lives").click();
    assert.ok((await saveAndRun(page, here, "regression")).includes(start));

    build(here, "moved");
    assert.equal((await here.run("test", "scenarios/regression.scenario.toml")).exit, 0);
    const { file, said } = await save(page, "after a rebuild");
    assert.ok(readFileSync(here.file(file), "utf8").includes(start));
    assert.match(said, /It passes[^]*game.gb, which is not the build that you played/);

    writeFileSync(here.file("game.gb"), tinyRom([0x18, 0xfe]));
    assert.equal((await here.run("test", "scenarios/regression.scenario.toml")).exit, 1);
  });
}

test("with no scenario to go by, the ROM is found by its bytes, or the page says that it saved a copy", async (t) => {
  const here = workspace(t);
  build(here, "healthy");
  const page = await open(t, here, await failingArchive(here, `rom = "../game.gb"`));
  for (const folder of ["scenarios", "builds"]) rmSync(here.file(folder), { recursive: true });
  const found = await save(page, "found");
  assert.match(readFileSync(here.file(found.file), "utf8"), /rom = "..\/game.gb"/);

  rmSync(here.file("game.gb"));
  for (const name of ["copied", "copied again"]) {
    assert.match((await save(page, name)).said, /It passes[^]*tests a copy/);
  }
});

test("an archive whose own scenario is gone takes another's ROM, or starts from a state", async (t) => {
  const here = workspace(t);
  // The demo's own scenarios name this ROM, and would do as well.
  rmSync(here.file("builds/healthy.gb"));
  build(here, "slow");
  rmSync(here.file("builds/slow.gb"));
  const fromPowerOn = await open(t, here, await failingArchive(here, `rom = "../game.gb"`));
  const fromSetup = await open(t, here, await failingArchive(here, `setup = "boot.setup.toml"`));
  rmSync(here.file("scenarios/bug.scenario.toml"));

  assert.match(await saveAndRun(fromSetup, here, "state"), /rom = "..\/game.gb"\nstate = "state.files\/start.fsstate"/);
  await reads(fromSetup.locator("#saved"), /`rom` is game.gb[^]*fits no other build/);

  build(here, "moved");
  writeFileSync(here.file("scenarios/other.scenario.toml"), `rom = "../game.gb"\nsteps = [{ play = "none:1" }]`);
  assert.match(await saveAndRun(fromPowerOn, here, "same title"), /rom = "..\/game.gb"/);
});

test("the page says why a scenario that was played on another build than its set-up's fails", async (t) => {
  const here = workspace(t);
  writeFileSync(here.file("still.gb"), tinyRom([0x18, 0xfe]));
  build(here, "healthy");
  writeFileSync(here.file("scenarios/boot.setup.toml"), `rom = "../still.gb"\nsteps = [{ play = "none:60" }]`);
  const page = await open(t, here, "scenarios/boot.setup.toml", "--rom", "game.gb");
  await page.locator("#screenshot").click();

  const { file, said } = await save(page, "other build");

  assert.match(said, /It tests still.gb[^]*--rom game.gb[^]*It fails[^]*differs from the golden/);
  assert.deepEqual([(await here.run("test", file)).exit, (await here.run("test", file, "--rom", "game.gb")).exit], [1, 0]);
  await look(page, "play-fails");
  await page.setViewportSize(PHONE);
  await page.locator("#saved").scrollIntoViewIfNeeded();
  await look(page, "play-fails-narrow");
});

test("a runtime error is shown in play, or at the latest when its scenario is saved", async (t) => {
  const here = workspace(t);
  // ldh a,(LY); cp 40; jr nz,-6; xor a; ldh (LCDC),a; jr -2
  writeFileSync(here.file("lcd.gb"), tinyRom([0xf0, 0x44, 0xfe, 40, 0x20, 0xfa, 0xaf, 0xe0, 0x40, 0x18, 0xfe]));
  // ld sp,$4000; push bc; jr -2. Only a recording looks for this one.
  writeFileSync(here.file("stack.gb"), tinyRom([0x31, 0x00, 0x40, 0xc5, 0x18, 0xfe]));

  const lcd = await open(t, here, "lcd.gb");
  await reads(lcd.locator("#notice"), /Runtime error: lcd_off_outside_vblank at 00:015., on frame \d/);
  const { said } = await save(await open(t, here, "stack.gb"), "stack");
  assert.match(said, /It fails[^]*runtime error/);
  assert.doesNotMatch(said, /passes/);
});
