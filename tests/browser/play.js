import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { test } from "node:test";
import { MARKUP, eventually, look, reads, visit, workspace } from "./kit.js";

const variable = (page, name) => page.locator("#variables tr", { has: page.getByText(name, { exact: true }) }).locator("td").nth(1);

async function submit(page, form, text) {
  await page.locator(`#${form} input`).fill(text);
  await page.keyboard.press("Enter");
}

async function saveAndRun(page, here, name) {
  await page.locator("#screenshot").click();
  await submit(page, "save", name);
  const file = await page.locator("#saved code").first().innerText();
  const { exit, passed } = await here.run("test", file);
  assert.deepEqual({ exit, passed }, { exit: 0, passed: 1 });
  return readFileSync(here.file(file), "utf8");
}

test("what a person plays by keyboard is saved as a scenario that passes", async (t) => {
  const here = workspace(t);
  const opened = await here.serve("open", "builds/healthy.gb");
  const page = await visit(t, opened.url);
  await reads(page.locator("#frame"), /^120$/);

  await page.keyboard.down("Enter");
  for (const _ of [1, 2, 3]) await page.keyboard.press(".");
  await page.keyboard.up("Enter");
  await page.keyboard.press(",");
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
  await look(page, "play");

  await submit(page, "save", "Two coins");
  await reads(page.locator("#notice"), /two-coins.scenario.toml exists already/);
  await submit(page, "show", "scroe");
  await reads(page.locator("#notice"), /did you mean score/);
  await page.setViewportSize({ width: 420, height: 860 });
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
    ["forked", ["kept/thorns.cgb/run.fsrec", "--frame", "200"], 2, /state = "forked.files\/start.fsstate"/],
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
