import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { LONG_NAME, PHONE, look, visit, workspace } from "./kit.js";

test("the leaderboard shows who finished a race, and fits a small window", async (t) => {
  const here = workspace(t);
  const agent = (name, inputs) => `{ name = "${name}", command = ["sh", "-c", "framestep step $FRAMESTEP_SESSION ${inputs}"] }`;
  writeFileSync(here.file("race.toml"), `name = "${LONG_NAME}"
    rom = "builds/healthy.gb"
    agent = [${agent(LONG_NAME, "none:1")}, ${agent("runner", "right:200")}]
    task = [
      { name = "race", budget = 300, score = "-frames()", done = "coins == 2", require_done = true },
      { name = "${LONG_NAME}", budget = 90, score = "player_x / 3000000" },
    ]`);
  assert.equal((await here.run("eval", "race.toml", "--out", "out")).exit, 0);

  const page = await visit(t, pathToFileURL(here.file("out/leaderboard.html")).href);

  assert.deepEqual(await page.locator("tbody th").allInnerTexts(), ["runner", LONG_NAME]);
  assert.equal(await page.locator("tbody tr").last().locator(".mean").first().innerText(), "not done");
  assert.ok(await page.locator(".board").evaluate((board) => board.scrollWidth <= board.clientWidth), "a long name hides the scores");
  await look(page, "leaderboard");
  await page.setViewportSize(PHONE);
  await look(page, "leaderboard-narrow");
});
