// Playing and seeking, and following a match while the real command records and serves it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { after, test } from "node:test";

import { launch, newPage } from "../../../tests/browser/support/browser.js";
import { Desk, until } from "../../../tests/browser/support/desk.js";
import { all, record } from "./support/native.js";
import { BINARY, GOLDEN, importInstalled, serveProject } from "./support/package.js";

/** @import { PlayerEvent } from "tickreel" */

/** @type {typeof import("tickreel")} */
const { open } = await importInstalled("tickreel");
const LAST_TICK = 1199;
/** The game's state after each tick. Each record changes it, so one that is lost or repeated shows. */
const states = [0];
/** @type {object[][]} */
const ticks = [];
for (let tick = 0; tick <= LAST_TICK; tick++) {
  const before = states[tick - 1] ?? 1;
  const keyframe = tick % 100 === 0 ? [{ tick, channel: "world", json: before, keyframe: true }] : [];
  // The noise spreads the demo over many requests.
  const noise = { tick, channel: "noise", text: String(before).repeat(40) };
  ticks.push([...keyframe, { tick, channel: "world", json: tick }, noise]);
  states[tick] = next(before, tick);
}
const path = await record("game.reel", ticks.flat(), "--compression", "off");
const [server, browser] = await Promise.all([serveProject(), launch()]);
after(async () => {
  server.close();
  await browser.close();
});

/**
 * @param {number} state
 * @param {number} move
 */
function next(state, move) {
  return (state * 31 + move) % 1_000_003;
}

/**
 * @param {number} state
 * @param {PlayerEvent} event
 */
function apply(state, event) {
  if (event.type === "reset") return NaN;
  if (event.type !== "record") return state;
  return event.isKeyframe ? Number(event.value()) : next(state, Number(event.value()));
}

test("seeking gives the state that playing gives", async () => {
  for (const input of [path, `${server.url}game.reel`]) {
    const demo = await open(input);
    const player = demo.play({ channels: ["world"] });
    let state = NaN;
    for (const tick of [777, 3, 1199, 0, 100, 99, 101, 650, 651]) {
      player.seek(tick);
      assert.ok(player.isSeeking);
      const events = await all(player.catchUp());
      state = events.reduce(apply, state);
      assert.deepEqual([state, player.tick, player.isSeeking], [states[tick], tick, false]);
      assert.ok(events.some((event) => event.type === "seeked" && event.tick === tick));
    }
    player.seek(-5);
    player.speed = 8;
    const played = [];
    while (player.status !== "finished") {
      for (const event of [...player.advance(250), ...(await all(player.catchUp()))]) {
        state = apply(state, event);
        if (event.type === "tick_end") played[event.tick] = state;
      }
    }
    assert.deepEqual(played, states);
    demo.close();
  }
});

test("time moves a player by its speed, and not while it is paused", async () => {
  const player = (await open(path)).play();
  const after = async (/** @type {number} */ ms) => {
    player.advance(ms);
    await all(player.catchUp());
    return player.tick;
  };
  assert.deepEqual([await after(0), await after(1050), player.fraction.toFixed(2)], [0, 10, "0.50"]);
  player.speed = 100;
  assert.deepEqual([player.speed, await after(1000), await after(-1000)], [8, 90, 90]);
  player.pause();
  assert.deepEqual([await after(1000), player.status], [90, "paused"]);
  player.play();
  player.step(-2);
  assert.deepEqual([await after(1000), player.isPaused], [88, true]);
});

test("playing into damage throws, and a seek recovers", async () => {
  const player = (await open(join(GOLDEN, "v1/damaged.reel"))).play();
  player.advance(60_000);
  await assert.rejects(all(player.catchUp()), { kind: "damaged" });
  assert.equal(player.status, "failed");
  player.seek(105);
  await all(player.catchUp());
  assert.equal(player.tick, 105);
});

test("a page plays by animation frames, and buffers after a seek", async (t) => {
  const page = await newPage(browser, t);
  await page.goto(server.url);
  await page.addScriptTag({ content: `${next}\n${apply}` });
  const { seen, statuses } = await page.evaluate(async () => {
    const player = (await (await import("tickreel")).open("game.reel")).play({ channels: ["world"] });
    player.speed = 8;
    player.seek(450);
    const [seen, statuses] = [new Map(), new Set()];
    let state = NaN;
    for (let before = performance.now(); !seen.has(520);) {
      const now = await new Promise(requestAnimationFrame);
      for (const event of player.advance(now - before)) {
        state = apply(state, event);
        if (event.type === "tick_end") seen.set(event.tick, state);
      }
      statuses.add(player.status);
      before = now;
    }
    return { seen: [...seen], statuses: [...statuses] };
  });
  assert.deepEqual(statuses, ["buffering", "playing"]);
  assert.deepEqual(seen, [...states.entries()].slice(400, 400 + seen.length));
});

test("node and a page of another origin follow a live match to its end", async (t) => {
  const desk = await Desk.create(BINARY);
  const file = join(desk.replays, "live.reel");
  const recorder = spawn(BINARY, ["record", file, "--tick-rate", "10"], { stdio: ["pipe", "ignore", "ignore"] });
  t.after(() => (recorder.kill(), desk.close()));
  const send = (/** @type {number} */ from, /** @type {number} */ to) => {
    for (const line of ticks.slice(from, to).flat()) recorder.stdin.write(`${JSON.stringify(line)}\n`);
  };
  send(0, 50);
  await desk.serve("--allow-origin", new URL(server.url).origin);
  const url = `${desk.url}demos/live.reel`;
  await until("the first ticks", async () => (await open(url).catch(() => null))?.lastTick);

  const page = await newPage(browser, t);
  await page.goto(server.url);
  await page.addScriptTag({ content: `${next}\n${apply}` });
  const watched = await page.evaluateHandle(async (url) => {
    const demo = await (await import("tickreel")).open(url, { follow: true });
    const player = demo.play({ channels: ["world"] });
    const wasLive = demo.isLive;
    player.goLive();
    const play = async () => {
      let state = NaN;
      while (player.status !== "finished") {
        await new Promise(requestAnimationFrame);
        state = [...player.advance(1000)].reduce(apply, state);
      }
      return [wasLive, demo.isLive, player.tick, state];
    };
    return { ended: play() };
  }, url);

  const [demo, closed] = await Promise.all([open(url, { follow: true }), open(url, { follow: true })]);
  assert.deepEqual([demo.isLive, demo.gaps], [true, []]);
  assert.equal((await open(url)).gaps.at(-1)?.cause, "unfinished");
  const [everything, range] = [all(demo.read()), all(demo.read({ from: 60, to: 70 }))];
  // Aborting one wait must not end the others.
  const controller = new AbortController();
  const aborted = assert.rejects(all(demo.read({ signal: controller.signal })), { name: "AbortError" });
  const ended = assert.rejects(all(closed.read()), { kind: "closed" });
  send(50, 100);
  assert.equal((await range).length, 22);
  controller.abort();
  closed.close();
  await Promise.all([aborted, ended]);
  send(100, 150);
  recorder.stdin.end();
  await once(recorder, "exit");

  while (await demo.changed());
  assert.deepEqual(await everything, await all((await open(file)).read()));
  assert.deepEqual([demo.isLive, demo.lastTick, demo.gaps], [false, 149, []]);
  assert.deepEqual(await watched.evaluate(({ ended }) => ended), [true, false, 149, states[149]]);
});
