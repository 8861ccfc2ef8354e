import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { LONG_NAME, MARKUP, PHONE, eventually, look, reads, visit, workspace } from "./kit.js";

const tile = (page, session) => page.locator(`[data-session="${session}"]`);

test("an owner's sessions appear, move and end in the page, and watching changes none", async (t) => {
  const here = workspace(t);
  await here.startDaemon();
  const page = await visit(t, (await here.serve("watch")).url);
  await reads(page.locator("#tally"), /^0 live$/);

  const { session } = await here.run("run", "builds/healthy.gb", "--label", `agent=${MARKUP}`);
  const { session: other } = await here.run("run", "builds/healthy.gb", "--model", "dmg");
  await reads(tile(page, session), /frame 120/);
  assert.equal(await tile(page, session).locator("h3").innerText(), `agent=${MARKUP}`);
  const title = await tile(page, session).locator("img").getAttribute("src");

  const { revision } = await here.run("step", session, "start:2", "right:84", "right+a:8");
  await reads(tile(page, session), /frame 214[^]*coin\s+score=30/);
  assert.deepEqual(await tile(page, session).locator(".held").evaluateAll((keys) => keys.map((key) => key.title)), ["right", "a"]);
  assert.notEqual(await tile(page, session).locator("img").getAttribute("src"), title);

  await reads(tile(page, other), /frame 120/);
  await here.run("close", other);
  await reads(page.locator("#tally"), /^1 live · 1 ended$/);
  assert.equal((await here.run("status", session)).revision, revision);
  await look(page, "watch");
});

test("a watch grant is all that the page needs, until it is revoked", async (t) => {
  const here = workspace(t);
  await here.startDaemon();
  const { session } = await here.run("run", "builds/healthy.gb");
  await here.run("run", "builds/healthy.gb");
  const { id, grant: token } = await here.run("grant", "create", session, "watch");

  here.env.FRAMESTEP_OWNER = "someone else";
  assert.equal((await here.run("watch", session)).reason, "session_not_found");
  const page = await visit(t, (await here.serve("watch", token)).url);
  here.env.FRAMESTEP_OWNER = "pages";

  await here.run("step", session, "start:2");
  await reads(tile(page, session), /frame 122/);
  assert.equal(await page.locator(".tile").count(), 1);
  assert.ok(!(await page.content()).includes(token));
  await here.run("grant", "revoke", session, id);
  await eventually(async () => assert.equal(await tile(page, session).locator(".pill").innerText(), "ended"));
});

/** Starts a session with a task, which the command line cannot. */
async function startTask(here, agent, score) {
  const { rom_sha256, symbol_files, session: uploader } = await here.run("run", "builds/healthy.gb");
  await here.run("close", uploader);
  const options = {
    labels: { agent },
    symbol_files: symbol_files.map(({ name, sha256 }) => ({ name, sha256 })),
    task: { score, frame_budget: 200 },
  };
  const create = ["-plaintext", "-H", "framestep-owner: pages", "-d", JSON.stringify({ rom_sha256, options })];
  const reply = execFileSync("grpcurl", [...create, here.env.FRAMESTEP_ADDR, "framestep.v1.SessionService/CreateSession"]);
  return JSON.parse(reply).session.moment.sessionId;
}

test("a session that plays on and closes between two looks is shown with its final score", async (t) => {
  const here = workspace(t);
  await here.startDaemon();
  const sessions = [await startTask(here, "owned", "score"), await startTask(here, "granted", "score")];
  const { grant } = await here.run("grant", "create", sessions[1], "watch");
  const watching = await here.serve("watch", sessions[0], grant);
  const page = await visit(t, watching.url);
  for (const session of sessions) await reads(tile(page, session).locator(".figures"), /^0\s+0 of 200 frames$/);

  watching.child.kill("SIGSTOP");
  for (const session of sessions) {
    await here.run("step", session, "right:84");
    await here.run("close", session);
  }
  watching.child.kill("SIGCONT");

  await reads(page.locator("#tally"), /^0 live · 2 ended$/);
  for (const session of sessions) {
    assert.match(await tile(page, session).innerText(), /of frame 120[^]*\b30\s+84 of 200 frames/);
  }
  await look(page, "watch-final");
});

test("no session is called live once the daemon or the page's own server is gone", async (t) => {
  const here = workspace(t);
  const daemon = await here.startDaemon();
  const { session } = await here.run("run", "builds/healthy.gb", "--label", `agent=${LONG_NAME}`);
  const servers = [await here.serve("watch"), await here.serve("watch", session)];

  for (const [server, end, cause] of [
    [servers[0], () => servers[0].stop(), /has ended/],
    [servers[1], () => daemon.child.kill("SIGKILL"), /daemon/],
  ]) {
    const page = await visit(t, server.url, PHONE);
    await reads(page.locator("#tally"), /^1 live$/);
    await reads(tile(page, session), /frame 120/);
    await end();
    await reads(page.locator("#tally"), /^0 live · 1 not answering$/);
    await reads(page.locator("#notice"), cause);
    await reads(tile(page, session), /no answer[^]*As last seen/);
    await look(page, "watch-lost-narrow");
  }
});

test("small and close scores get the digits that tell them apart", async (t) => {
  const here = workspace(t);
  await here.startDaemon();
  const scores = ["0.00004", "1000.0001", "1000.0002"];
  const sessions = [];
  for (const score of scores) sessions.push(await startTask(here, score, score));
  const page = await visit(t, (await here.serve("watch", ...sessions)).url, PHONE);

  await eventually(async () => assert.deepEqual(await page.locator(".score").allInnerTexts(), ["0.00004", "1,000.0001", "1,000.0002"]));
  await look(page, "watch-narrow");
});

test("sessions with a task show their scores and budgets, best first when asked", async (t) => {
  const here = workspace(t);
  await here.startDaemon();
  const sessions = [];
  for (const [agent, frames] of [["walker", 34], ["runner", 84], ["sleeper", 1]]) {
    sessions.push(await startTask(here, agent, "score"));
    await here.run("step", sessions.at(-1), `right:${frames}`);
  }
  const page = await visit(t, (await here.serve("watch", ...sessions)).url);

  await reads(tile(page, sessions[1]).locator(".figures"), /^30\s+84 of 200 frames$/);
  await page.locator("#rank").dblclick();
  const lefts = () => Promise.all(sessions.map(async (session) => (await tile(page, session).boundingBox()).x));
  await eventually(async () => assert.ok(await lefts().then(([walker, runner, sleeper]) => runner < walker && walker < sleeper)));
  await look(page, "watch-scores");
});
