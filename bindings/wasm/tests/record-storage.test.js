// What the browser's storage keeps when a tab is killed, closed or hidden, when it is full or denied, and for two tabs.

/* global reel, notices, start, play, stored, failure, recorder */

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { chromium } from "playwright-core";

import { chromiumPath, launch, newPage } from "../../../tests/browser/support/browser.js";
import { until } from "../../../tests/browser/support/desk.js";
import { GOLDEN, PROJECT, serveProject } from "./support/package.js";
import { GAME, counts, download, dumpDatabase, loadDatabase, range, verdict } from "./support/recording.js";

/** @import { BrowserContext, Page } from "playwright-core" */
/** @import { TestContext } from "node:test" */

const [site, browser] = await Promise.all([serveProject(), launch()]);
after(() => browser.close().then(site.close));

/** @param {BrowserContext} context */
async function openTab(context) {
  const page = await context.newPage();
  await page.goto(site.url + GAME);
  return page;
}

/** @param {TestContext} t */
async function game(t) {
  const page = await newPage(browser, t);
  await page.goto(site.url + GAME);
  return page;
}

/**
 * A browser whose storage is on the disk, as a player's is.
 * @param {TestContext} t
 * @param {string} profile
 */
async function withProfile(t, profile) {
  const args = ["--disable-gpu", "--disable-quic"];
  const context = await chromium.launchPersistentContext(profile, { executablePath: chromiumPath(), args });
  t.after(() => context.close());
  return context;
}

/**
 * Starts `match.reel` as the page's `recorder`, and waits until its header is stored.
 * @param {Page} page
 */
async function begin(page) {
  await page.evaluate(async () => void (window.recorder = await start({ name: "match.reel" })));
  await until("the header", () => page.evaluate(() => stored("match.reel")));
}

/**
 * Waits until `match.reel` is stored through this tick.
 * @param {Page} page
 * @param {number} tick
 */
function storedThrough(page, tick) {
  const lastTick = async () => {
    const { verify } = await import("tickreel");
    return JSON.parse((await verify(await reel.openDemo("match.reel"))).json).last_tick;
  };
  return until(`tick ${tick} to be stored`, async () => ((await page.evaluate(lastTick)) ?? -1) >= tick);
}

/**
 * Has the page's timers never fire from now on, which is how a hidden tab's seem.
 * @param {Page} page
 */
function stopTimers(page) {
  // The timer that is running still fires, and then sets one that does not.
  return page.evaluate(() => new Promise((stopped) => Object.assign(window, { setTimeout: () => stopped(null) })));
}

test("a killed browser leaves an unfinished demo that reads to its last closed chunk", async (t) => {
  const profile = mkdtempSync(join(PROJECT, "profile-"));
  const first = await withProfile(t, profile);
  const session = await first.browser()?.newBrowserCDPSession();
  assert.ok(session);
  const page = await openTab(first);
  await begin(page);
  await page.evaluate(() => {
    let tick = 0;
    setInterval(() => play(recorder, tick, tick++, 500), 10);
  });
  await storedThrough(page, 59);
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const ended = new Promise((resolve) => first.once("close", resolve));
  // The tabs go first, so that none hears that it is being closed.
  processInfo.sort((a, b) => Number(a.type === "browser") - Number(b.type === "browser"));
  for (const { id } of processInfo) process.kill(id, "SIGKILL");
  await ended;

  const next = await openTab(await withProfile(t, profile));
  assert.equal((await next.evaluate(() => stored("match.reel")))?.isRecording, false);
  const file = await download(next, "match.reel");
  assert.equal(verdict(file), "unfinished");
  const read = counts(file);
  assert.deepEqual(read, range(0, Math.max(59, read.length - 1)));
});

test("a full quota is a notice, and what was stored reads and can be deleted", async (t) => {
  const context = await withProfile(t, mkdtempSync(join(PROJECT, "profile-")));
  const page = await openTab(context);
  const session = await context.newCDPSession(page);
  await session.send("Storage.overrideQuotaForOrigin", { origin: new URL(site.url).origin, quotaSize: 1 << 20 });
  const { heard, ending } = await page.evaluate(async () => {
    const recorder = await start({ name: "match.reel" });
    play(recorder, 0, 199, 10_000);
    while (notices.length === 0) await new Promise((wake) => setTimeout(wake, 10));
    play(recorder, 200, 219);
    return { ending: await failure(() => recorder.finish()), heard: notices };
  });
  assert.deepEqual(
    heard.map(({ kind, name, endsDemo }) => [kind, name, endsDemo]),
    [["storage_full", "match.reel", true]],
  );
  assert.match(ending, /^storage_full: "match.reel": .* storage for this site is full/);
  const lostFrom = Number(/at tick (\d+)/.exec(heard[0].message)?.[1]);
  assert.ok(lostFrom >= 10);
  const file = await download(page, "match.reel");
  assert.equal(verdict(file), "unfinished");
  assert.deepEqual(counts(file), range(0, lostFrom - 1));
  assert.deepEqual(await page.evaluate(async () => [await reel.deleteDemo("match.reel"), await reel.listDemos()]), [
    true,
    [],
  ]);
  assert.deepEqual((await page.evaluate(dumpDatabase)).stores, { demos: [], pieces: [] });
});

test("a sandboxed frame gets a notice, and its game goes on", async (t) => {
  const page = await game(t);
  // The frame's origin is opaque, so it needs leave to load the package.
  await page.route("**/node_modules/**", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, headers: { ...response.headers(), "access-control-allow-origin": "*" } });
  });
  await page.setContent(`<iframe sandbox="allow-scripts" src="${site.url}${GAME}"></iframe>`);
  const outcome = await page.frames()[1].evaluate(async () => {
    const recorder = await start({});
    play(recorder, 0, 29);
    const errors = [await failure(() => recorder.finish()), await failure(reel.listDemos)];
    return [
      notices.map((notice) => notice.kind),
      errors.map((error) => error.split(":")[0]),
      await reel.persistDemos(),
    ];
  });
  assert.deepEqual(outcome, [["storage_denied"], ["storage_denied", "storage_denied"], false]);
});

test("two tabs see each other's recordings, and cannot take or delete each other's names", async (t) => {
  const first = await game(t);
  const second = await openTab(first.context());
  await begin(first);
  await first.evaluate(() => play(recorder, 0, 24));
  const seen = await second.evaluate(async () => {
    const recorder = await start({ name: "match.reel" });
    play(recorder, 500, 524);
    const errors = [await failure(() => recorder.finish()), await failure(() => reel.deleteDemo("match.reel"))];
    return [errors.map((error) => error.split(":")[0]), notices[0].kind, (await stored("match.reel"))?.isRecording];
  });
  assert.deepEqual(seen, [["exists", "busy"], "exists", true]);
  const racing = async (/** @type {number} */ firstTick) => {
    const recorder = await start({ name: "race.reel" });
    play(recorder, firstTick, firstTick + 24);
    return failure(() => recorder.finish());
  };
  const outcomes = await Promise.all([first.evaluate(racing, 0), second.evaluate(racing, 100)]);
  assert.deepEqual(outcomes.map((outcome) => outcome.split(":")[0]).sort(), ["exists", "no error"]);
  assert.deepEqual(
    counts(await download(second, "race.reel")),
    outcomes[0] === "no error" ? range(0, 24) : range(100, 124),
  );
  await first.evaluate(() => recorder.finish());
  assert.equal((await second.evaluate(() => stored("match.reel")))?.isRecording, false);
  assert.deepEqual(counts(await download(second, "match.reel")), range(0, 24));
});

test("without locks, as over plain HTTP, deleting a running demo ends it and leaves nothing behind", async (t) => {
  const page = await game(t);
  await page.evaluate(() => Reflect.deleteProperty(Navigator.prototype, "locks"));
  await begin(page);
  const outcome = await page.evaluate(async () => {
    const isRecording = (await stored("match.reel"))?.isRecording;
    await reel.deleteDemo("match.reel");
    play(recorder, 0, 24);
    return { isRecording, ending: await failure(() => recorder.finish()) };
  });
  assert.equal(outcome.isRecording, null);
  assert.match(outcome.ending, /^not_found: .*has been deleted/);
  assert.deepEqual((await page.evaluate(dumpDatabase)).stores, { demos: [], pieces: [] });
});

test("the open chunk is stored when the game pauses, and without timers when the tab is hidden", async (t) => {
  const page = await game(t);
  await begin(page);
  await page.evaluate(() => play(recorder, 0, 4));
  await storedThrough(page, 4);
  await stopTimers(page);
  await page.evaluate(() => {
    play(recorder, 5, 7);
    // A browser that is driven by a test shows all its tabs.
    Object.defineProperty(document, "hidden", { value: true });
    document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
  });
  await storedThrough(page, 7);
});

test("a game that ticks while its timers are throttled has its chunks stored", async (t) => {
  const page = await game(t);
  await begin(page);
  await stopTimers(page);
  await page.evaluate(() => {
    let tick = 0;
    setInterval(() => play(recorder, tick, tick++), 10);
  });
  await storedThrough(page, 19);
});

test("a page that is reloaded stores its last ticks", async (t) => {
  const page = await game(t);
  await begin(page);
  await stopTimers(page);
  await page.evaluate(() => addEventListener("beforeunload", () => play(recorder, 0, 4)));
  await page.reload();
  const file = await download(page, "match.reel");
  assert.deepEqual([verdict(file), counts(file)], ["unfinished", range(0, 4)]);
});

test("a page that is being left sends all without waiting, and a write that fails then leaves no hole", async (t) => {
  const page = await game(t);
  await begin(page);
  await page.evaluate(() => {
    // The first write is dropped, and the second is the last that the page gets to make.
    const { commit } = IDBTransaction.prototype;
    IDBTransaction.prototype.commit = function () {
      this.abort();
      IDBTransaction.prototype.commit = commit;
    };
    play(recorder, 0, 24);
    dispatchEvent(new Event("pagehide"));
    recorder.finish();
    Reflect.deleteProperty(IDBDatabase.prototype, "transaction");
  });
  const next = await openTab(page.context());
  const file = await download(next, "match.reel");
  assert.deepEqual([verdict(file), counts(file)], ["whole", range(0, 24)]);
});

test("a demo of many megabytes opens whole", async (t) => {
  const page = await game(t);
  const match = await page.evaluate(async () => {
    const recorder = await start({ name: "match.reel" });
    play(recorder, 0, 149, 60_000);
    return recorder.finish();
  });
  assert.equal(verdict(await download(page, "match.reel"), match?.evidence ?? ""), "whole");
});

/** @type {Awaited<ReturnType<typeof dumpDatabase>>} */
const golden = JSON.parse(readFileSync(join(GOLDEN, "v2/browser/indexeddb.json"), "utf8"));

test("the golden database lists and reads, and takes new demos in the same form", async (t) => {
  const page = await game(t);
  await page.evaluate(loadDatabase, golden);
  const listed = await page.evaluate(() => reel.listDemos());
  const expected = JSON.parse(readFileSync(join(GOLDEN, "v2/browser/list.json"), "utf8"));
  assert.deepEqual(JSON.parse(JSON.stringify(listed)), expected);
  const evidence = readFileSync(join(GOLDEN, "v2/browser/clip.json"), "utf8");
  const [match, clip] = [await download(page, "match.reel"), await download(page, "clip.reel")];
  assert.deepEqual([verdict(match), counts(match)], ["unfinished", range(0, 34)]);
  assert.deepEqual([verdict(clip, evidence), counts(clip)], ["whole", range(10, 24)]);

  await page.evaluate(async () => (await start({ name: "new.reel" })).finish());
  const { version, stores } = await page.evaluate(dumpDatabase);
  const [, entry] = stores.demos.find(([name]) => name === "new.reel") ?? [];
  assert.deepEqual([version, Object.keys(entry)], [golden.version, Object.keys(golden.stores.demos[0][1])]);
  const bytes = stores.pieces.filter(([[id]]) => id === entry.id).map(([, piece]) => Buffer.from(piece, "base64"));
  assert.deepEqual(Buffer.concat(bytes), readFileSync(await download(page, "new.reel")));
});

test("a database that lacks a piece, or comes from a later release, gives a clear error", async (t) => {
  const pieces = golden.stores.pieces.filter((_, at) => at !== 1);
  const [name] = golden.stores.demos.find(([, { id }]) => id === golden.stores.pieces[1][0][0]) ?? [];
  /** @type {[typeof golden, RegExp][]} */
  const cases = [
    [{ ...golden, stores: { ...golden.stores, pieces } }, /^damaged: .* at byte \d+/],
    [{ ...golden, version: 99 }, /^unsupported: .* newer version of tickreel/],
  ];
  for (const [database, expected] of cases) {
    const page = await game(t);
    await page.evaluate(loadDatabase, database);
    assert.match(await page.evaluate((name) => failure(() => reel.openDemo(name)), name), expected);
  }
});
