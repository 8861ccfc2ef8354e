// Real binaries and a real Chromium, for the tests of the pages.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import assert from "node:assert/strict";
import { after } from "node:test";
import { chromium } from "playwright-core";

const ROOT = path.resolve(import.meta.dirname, "../..");
const PROGRAMS = process.env.FRAMESTEP_PROGRAMS ?? path.join(ROOT, "target/debug");
const PATIENCE_MS = 60_000;
const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(FRAMESTEP|GITHUB)_/.test(name)));

function findChromium() {
  const folders = process.env.PATH.split(path.delimiter);
  const found = folders.map((folder) => path.join(folder, "chromium")).find(existsSync);
  return found ?? assert.fail("there is no chromium on PATH");
}

const browser = await chromium.launch({ executablePath: findChromium() });
after(() => browser.close());

async function freeAddress() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const address = `127.0.0.1:${probe.address().port}`;
  await once(probe.close(), "close");
  return address;
}

/** A folder that holds the demo game's builds and scenarios, and goes when the test ends. */
export function workspace(t) {
  const folder = mkdtempSync(path.join(tmpdir(), "framestep-pages-"));
  for (const name of ["builds", "scenarios"]) cpSync(path.join(ROOT, "crates/demo", name), path.join(folder, name), { recursive: true });
  const env = { ...inherited, FRAMESTEP_OWNER: "pages" };
  const children = [];

  async function stop(child) {
    if (child.exitCode === null && child.kill("SIGINT")) await once(child, "exit");
    return child.exitCode;
  }

  function start(program, args, stdio) {
    children.unshift(spawn(path.join(PROGRAMS, program), args, { cwd: folder, env, stdio }));
    return children[0];
  }

  /** Runs `framestep --json` to its end, and gives its object with `exit`. */
  function run(...args) {
    return new Promise((resolve) => {
      const options = { cwd: folder, env };
      execFile(path.join(PROGRAMS, "framestep"), ["--json", ...args], options, (error, stdout) => {
        resolve({ ...JSON.parse(stdout), exit: error?.code ?? 0 });
      });
    });
  }

  /** Starts a command that serves a page. */
  async function serve(...args) {
    const child = start("framestep", args, ["ignore", "pipe", "ignore"]);
    for await (const url of createInterface(child.stdout)) return { url, child, stop: () => stop(child) };
    assert.fail(`framestep ${args.join(" ")} printed no address`);
  }

  /** Starts a daemon, which every later command uses. */
  async function startDaemon() {
    const metrics = await freeAddress();
    env.FRAMESTEP_ADDR = await freeAddress();
    const child = start("framestepd", ["--listen", env.FRAMESTEP_ADDR, "--metrics-listen", metrics, "--data-dir", "data"], "ignore");
    await eventually(async () => assert.equal((await run("node")).exit, 0));
    const framesPlayed = async () => Number((await (await fetch(`http://${metrics}/metrics`)).text()).match(/^framestep_frames_total (\d+)/m)[1]);
    return { child, framesPlayed };
  }

  t.after(async () => {
    for (const child of children) await stop(child);
    rmSync(folder, { recursive: true });
  });
  return { env, run, serve, startDaemon, file: (name) => path.join(folder, name) };
}

/** Opens a page. The test fails if it throws, breaks its own policy or asks for anything elsewhere. */
export async function visit(t, url, viewport = { width: 1360, height: 860 }) {
  const page = await browser.newPage({ viewport });
  const faults = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  const own = ["data:", url.startsWith("file:") ? new URL(".", url).href : url];
  page.on("request", (request) => own.some((start) => request.url().startsWith(start)) || faults.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await new Promise((resolve) => setTimeout(resolve, 50))) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export const reads = (locator, pattern) => eventually(async () => assert.match(await locator.innerText(), pattern));

/** Nothing may stick out sideways. With FRAMESTEP_SCREENSHOTS set, a picture goes into that folder. */
export async function look(page, name, { fullPage = true } = {}) {
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} overflows`);
  const folder = process.env.FRAMESTEP_SCREENSHOTS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  await page.screenshot({ path: path.join(folder, `${name}.png`), fullPage });
}

/** The smallest window that the pages are made for. */
export const PHONE = { width: 360, height: 640 };

export async function assertInWindow(locator) {
  const box = await locator.boundingBox();
  assert.ok(box.y >= 0 && box.y + box.height <= locator.page().viewportSize().height, `${locator} is at ${box.y}`);
}

export const LONG_NAME = "W".repeat(64);
export const MARKUP = `<img src=x onerror="throw 1"></script>&`;
