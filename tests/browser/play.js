import assert from "node:assert/strict";
import { copyFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { test } from "node:test";
import { LONG_NAME, MARKUP, PHONE, assertInWindow, eventually, look, reads, visit, workspace } from "./kit.js";
import { atFrame, open, saveAndRun, submit, variable } from "./player.js";

test("what a person plays by keyboard is saved as a scenario that passes", async (t) => {
  const here = workspace(t);
  const opened = await here.serve("open", "builds/healthy.gb");
  const page = await visit(t, opened.url);
  await reads(page.locator("#frame"), /^120$/);

  await page.keyboard.down("Enter");
  for (const _ of [1, 2, 3]) await page.keyboard.press(".");
  await page.keyboard.up("Enter");
  await page.keyboard.press(",");
  await page.keyboard.press("Delete");
  await reads(page.locator("#route"), /none:120 start:2$/);
  await reads(page.locator("#frame"), /^122$/);
  await reads(variable(page, "scene"), /^1$/);

  await page.keyboard.press("Space");
  await page.keyboard.press("x");
  await reads(page.locator("#route"), /a:\d+ none:\d+/);
  await page.keyboard.press("Space");
  await submit(page, "wait", "on_ground");
  await reads(page.locator("#route"), /on_ground/);
  await page.locator("#pad .right").click();
  await submit(page, "wait", "coins == 2");
  await reads(page.locator("#events"), /coin\s+score=20/);
  await page.getByLabel("Expect score").click();
  await submit(page, "mark", MARKUP);
  await reads(page.locator("#route .mark"), /<img/);
  await submit(page, "show", "beetle");
  await page.getByLabel("Expect beetle").click();

  const scenario = await saveAndRun(page, here, "Two coins");
  assert.match(scenario, /rom = "..\/builds\/healthy.gb"[^]*wait = "coins == 2", hold = "right"[^]*expect = \{ score = 20 \}/);
  await reads(page.locator("#saved"), /It passes/);
  await look(page, "play");

  await submit(page, "save", "Two coins");
  await reads(page.locator("#saved"), /two-coins.scenario.toml exists already/);
  await submit(page, "show", "scroe");
  await reads(page.locator("#notice"), /did you mean score/);
  await page.setViewportSize(PHONE);
  await look(page, "play-narrow");

  assert.equal(await opened.stop(), 0);
  await page.locator("#step").click();
  await reads(page.locator("#notice"), /has ended/);
});

test("play goes on from a scenario's end, and from an archive's frame, into scenarios that pass", async (t) => {
  const here = workspace(t);
  await here.startDaemon();
  const steps = `[{ play = "none:30 start:2" }, { poke = { lives = 7 } }, { play = "right:50" }]`;
  writeFileSync(here.file("scenarios/poked.scenario.toml"), `rom = "../builds/healthy.gb"\nsteps = ${steps}`);
  await here.run("test", "--trace", "--out", "kept", "--model", "cgb", "--filter", "poked", "--filter", "thorns");

  for (const [name, args, lives, expected] of [
    ["onwards", ["scenarios/poked.scenario.toml"], 7, /setup = "poked.scenario.toml"/],
    ["replayed", ["kept/poked.cgb/run.fsrec", "--frame", "40"], 7, /poke = [^]*play = "right:8"/],
    ["forked", ["kept/thorns.cgb/run.fsrec", "--frame", "200"], 2, /setup = "meadow.setup.toml"/],
  ]) {
    const opened = await here.serve("open", ...args);
    const page = await visit(t, opened.url);
    await reads(variable(page, "lives"), new RegExp(`^${lives}$`));
    await page.locator("#step-second").click();
    assert.match(await saveAndRun(page, here, name), expected);
    await opened.stop();
  }
  await eventually(async () => assert.deepEqual((await here.run("ls", "--all")).sessions, []));
  assert.deepEqual((await here.run("checkpoint", "ls")).checkpoints, []);
});

test("a double click acts once, and the keys stay with the game", async (t) => {
  const here = workspace(t);
  const page = await open(t, here, "builds/healthy.gb");
  const kinds = (expected) => eventually(async () => assert.equal((await page.locator("#route .kind").allInnerTexts()).join(" "), expected));

  await page.getByLabel("Expect score").dblclick();
  await page.getByLabel("Expect lives").click();
  await page.locator("#mark input").fill("once");
  await page.locator("#mark button").dblclick();
  await page.locator("#step").dblclick();
  await atFrame(page, 122);
  await kinds("play expect expect mark play");
  await page.getByLabel("Remove this expect").first().dblclick();
  await page.locator("#pad .start").dblclick();
  await page.keyboard.press(".");
  await reads(page.locator("#route"), /none:2 start:1$/);
  await kinds("play expect mark play");
  await page.locator("#pad .start").click();

  // A press that slides off a button is no click, and must not leave it the focus.
  await page.locator("#screenshot").hover();
  await page.mouse.down();
  await page.locator("#screen").hover();
  await page.mouse.up();
  await page.keyboard.press("Space");
  await reads(page.locator("#state"), /playing/);
  await page.keyboard.press("Space");

  await page.locator("#save input").fill("twice");
  await page.locator("#save button").dblclick();
  await reads(page.locator("#saved"), /It passes/);
  await kinds("play expect mark play");
});

test("the whole page can be worked with the keyboard alone", async (t) => {
  const page = await open(t, workspace(t), "builds/healthy.gb");
  async function tabTo(locator) {
    for (let presses = 0; !(await locator.evaluate((element) => element === document.activeElement)); presses++) {
      assert.ok(presses < 100, `Tab never reaches ${locator}`);
      await page.keyboard.press("Tab");
    }
  }

  for (const name of ["score", "lives"]) {
    await tabTo(page.getByLabel(`Expect ${name}`));
    await page.keyboard.press("Enter");
  }
  await reads(page.locator("#route"), /score = 0[^]*lives = /);
  await tabTo(page.getByLabel("Remove this expect").first());
  await page.keyboard.press("Enter");
  await eventually(async () => assert.equal(await page.locator("#route button:focus").count(), 1));
  await tabTo(page.locator("#save input"));
  await page.keyboard.type("keys");
  await page.keyboard.press("Escape");
  await page.keyboard.press(".");
  await atFrame(page, 121);
  await tabTo(page.locator("#save input"));
  await page.keyboard.press("Enter");
  await reads(page.locator("#saved"), /keys.scenario.toml. It passes/);
});

test("in a small window every refusal is in view, and long names break nothing", async (t) => {
  const here = workspace(t);
  for (const kind of ["gb", "noi", "cdb"]) copyFileSync(here.file(`builds/healthy.${kind}`), here.file(`${LONG_NAME}.${kind}`));
  const page = await open(t, here, `${LONG_NAME}.gb`);
  await page.setViewportSize(PHONE);
  await page.keyboard.press(",");
  await atFrame(page, 119);
  await look(page, "play-long-top");

  await submit(page, "mark", LONG_NAME);
  await submit(page, "save", "???");
  const refusal = page.getByText("the name needs a letter");
  await eventually(() => assertInWindow(refusal));
  await submit(page, "save", LONG_NAME);
  await reads(page.locator("#saved"), /It passes/);
  await page.keyboard.press("End");
  await submit(page, "wait", LONG_NAME);
  await reads(page.locator("#notice"), /unknown name/);
  await assertInWindow(page.locator("#notice"));
  await look(page, "play-long-bottom", { fullPage: false });
});

test("play goes on after a pause that outlasts the session's lease", async (t) => {
  const here = workspace(t);
  await here.startDaemon();
  const opened = await here.serve("open", "builds/healthy.gb", "--ttl", "1s");
  const page = await visit(t, opened.url);
  await page.locator("#pad .right").click();
  await submit(page, "wait", "coins == 1");
  await reads(variable(page, "coins"), /^1$/);
  const frame = Number(await page.locator("#frame").innerText());

  // As when the computer sleeps.
  opened.child.kill("SIGSTOP");
  await eventually(async () => assert.deepEqual((await here.run("ls", "--all")).sessions, [])).finally(() => opened.child.kill("SIGCONT"));

  await page.locator("#step").click();
  await atFrame(page, frame + 1);
  await reads(page.locator("#events"), /coin\s+score=10/);
  await page.getByLabel("Expect coins").click();
  assert.match(await saveAndRun(page, here, "woken"), /coins = 1/);
});

test("a page answers only at its secret address, under a loopback name, to itself", async (t) => {
  const url = new URL((await workspace(t).serve("open", "builds/healthy.gb")).url);
  const status = (options, body) =>
    new Promise((resolve, reject) => request(url, options, (response) => resolve(response.resume().statusCode)).on("error", reject).end(body));
  const post = (headers, body = `{"do":"look"}`) => status({ method: "POST", headers }, body);

  assert.equal(url.hostname, "127.0.0.1");
  assert.deepEqual([await status({}), await post({ origin: url.origin }), await post({ host: "localhost:9" })], [200, 200, 200]);
  assert.deepEqual([await status({ path: "/" }), await status({ path: url.pathname.slice(0, -1) })], [404, 404]);
  assert.deepEqual([await post({ host: `game.example:${url.port}` }), await post({ origin: "http://game.example" })], [403, 403]);
  assert.equal(await post({}, "{"), 400);
});
