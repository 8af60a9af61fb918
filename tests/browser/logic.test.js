// The player's arithmetic, which needs no browser.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Camera } from "../../remote/web/player/camera.js";
import { teamSlots } from "../../remote/web/player/colours.js";
import { Connection } from "../../remote/web/player/connection.js";
import { peaks } from "../../remote/web/player/numbers.js";
import { Playback } from "../../remote/web/player/playback.js";
import { decodeRuns, joinRuns } from "../../remote/web/player/runs.js";
import { thingsAt } from "../../remote/web/player/scene.js";
import { SourceError } from "../../remote/web/player/source.js";
import { Stretches } from "../../remote/web/player/stretches.js";
import { Survey } from "../../remote/web/player/survey.js";
import { gameTick, harmless, matchTime, parseMoment } from "../../remote/web/player/text.js";

/** @import { Overview, Ticks, Track } from "../../remote/web/player/source.js" */

const RATE = 10;

/**
 * @param {number[]} ticks
 * @param {number[]} x
 * @param {number[]} [yaw]
 * @returns {Track}
 */
function track(ticks, x, yaw) {
  /** @type {(values: number[], scale: number) => number[]} */
  const differences = (values, scale) => values.map((value, at) => Math.round((value - (values[at - 1] ?? 0)) * scale));
  const columns = { x: differences(x, 1000), y: x.map(() => 0), yaw: yaw && differences(yaw, 1000) };
  return { id: "a", kind: null, private: false, until: null, ticks: differences(ticks, 1), ...columns };
}

/** @type {(only: Track, tick: number, holes?: Ticks[]) => import("../../remote/web/player/scene.js").Thing} */
const thingAt = (only, tick, holes = []) =>
  thingsAt({ runs: decodeRuns([only]), rosters: [], maps: [], lines: [] }, tick, RATE, holes)[0];

const EVEN_TICKS = [0, 2, 4, 6, 8, 10, 12];

test("a player glides between samples, also at the start of a speed hack", () => {
  const hack = track(EVEN_TICKS, [0, 1, 2, 3, 23, 43, 63]);
  assert.deepEqual([thingAt(hack, 3).x, thingAt(hack, 7).x], [1.5, 13]);
});

test("a teleport is neither slid across nor part of the trail", () => {
  const respawn = track(EVEN_TICKS, [0, 1, 2, 3, 90, 91, 92]);
  assert.equal(thingAt(respawn, 7.9).x, 3);
  assert.deepEqual(thingAt(respawn, 11).trail, [91.5, 0, 91, 0, 90, 0]);
});

test("nobody slides across a gap or a long silence, or is shown long after their last sample", () => {
  assert.equal(thingAt(track(EVEN_TICKS, EVEN_TICKS), 5, [{ from: 5, to: 5 }]).x, 4);
  const silent = track([0, 1, 2, 40, 41, 42], [0, 1, 2, 40, 41, 42]);
  assert.equal(thingAt(silent, 20).x, 2);
  assert.equal(thingAt(silent, 142).x, 42);
  assert.equal(thingAt(silent, 143), undefined);
});

test("facing turns the short way round", () => {
  const { yaw } = thingAt(track([0, 2, 4], [0, 0, 0], [3, -3, -3]), 1);
  assert.ok(Math.abs(yaw - Math.PI) < 1e-9, String(yaw));
});

test("a run that crosses stretches is joined, and one that is not carried on ends", () => {
  const first = { from: 0, runs: decodeRuns([track([0, 2], [0, 2])]) };
  const [joined, ...others] = joinRuns([first, { from: 4, runs: decodeRuns([track([2, 4], [2, 4])]) }]);
  assert.deepEqual([[...joined.x], joined.until, others], [[0, 2, 4], Infinity, []]);
  assert.equal(joinRuns([first, { from: 4, runs: [] }])[0].until, 4);
});

test("a peak of one bucket shows at any width, wherever it is", () => {
  for (const columns of [7, 280, 5000]) {
    for (const peak of [0, 1, 1799, 3598, 3599]) {
      const buckets = Array.from({ length: 3600 }, (_, at) => (at === peak ? 9 : 1));
      // The last bucket holds only the match's last tick.
      const shown = peaks(buckets, 64, { from: 0, span: 3599 * 64 }, columns);
      assert.ok(Math.abs(shown.indexOf(9) - (peak / 3599) * columns) <= 1, `${peak} in ${columns} columns`);
    }
  }
});

test("moments are read and written with the game's own ticks, however large", () => {
  const overview = /** @type {Overview} */ ({ first_tick: "18446744073709550000", tick_rate: 200 / 3 });
  assert.equal(gameTick(overview, 1615), "18446744073709551615");
  const read = ["18446744073709551615", " 1:30 ", "90S", "0:01:30", "1:75", "soon"].map((it) =>
    parseMoment(overview, it),
  );
  assert.deepEqual(read, [1615, 6000, 6000, 6000, null, null]);
  assert.deepEqual([matchTime(6000, 200 / 3, 1), matchTime(248_199, 200 / 3)], ["1:30.0", "1:02:02"]);
});

test("control characters and stacks of accents are made harmless", () => {
  assert.equal(harmless(`a\u202eb\u2069\n\u001bé👩‍🚀z${"\u0301".repeat(50)}`), `a�b���é👩‍🚀z${"\u0301".repeat(4)}`);
});

test("teams get different colours, and the one that they are named after", () => {
  const slots = teamSlots(["attackers", "Team Blue", "blue 2", "attackers"]);
  assert.deepEqual([slots.get("Team Blue"), slots.get("attackers"), slots.get("blue 2")], [0, 1, 2]);
});

/** @type {(from: number) => object} */
const emptyStretch = (from) => ({ from, to: from + 39, ended: false, rosters: [], maps: [], tracks: [], lines: [] });

/** @param {any} source Only the methods that the test uses. */
function readerOf(source) {
  const nothing = () => {};
  const { signal } = new AbortController();
  return { source, connection: new Connection(nothing, nothing), id: "", signal, changed: nothing };
}

/**
 * The cache of a match of 100 windows of 40 ticks.
 * @param {import("../../remote/web/player/match.js").Reader} reader
 */
function stretchesOf(reader) {
  const overview = /** @type {Overview} */ ({ window_ticks: 40, tick_rate: RATE, live: false, last_tick: 3999 });
  const stretches = new Stretches(reader, overview);
  stretches.learn(overview);
  return stretches;
}

test("a stretch that is refused neither holds up others nor is complained of once the playhead has left it", async () => {
  const reader = readerOf({
    stretch: async (/** @type {string} */ _, /** @type {number} */ from) => {
      if (from < 2000) throw new SourceError("refused", "No.");
      return emptyStretch(from);
    },
  });
  const stretches = stretchesOf(reader);
  for (const tick of [400, 800, 3000]) {
    stretches.want(tick, 0, false);
    await new Promise(setImmediate);
    assert.equal(reader.connection.trouble !== null, tick < 2000);
  }
  assert.ok(stretches.around(3000));
});

test("graphs that are refused are not complained of once another player is followed", async () => {
  const reader = readerOf({
    timeline: async () => ({ complete: true, has_positions: true }),
    log: async () => ({ lines: [], next: 0 }),
    motion: async (/** @type {string} */ _, /** @type {string} */ player) => {
      if (player === "a") throw new SourceError("refused", "No.");
      return {};
    },
  });
  const survey = new Survey(reader, () => false);
  for (const player of ["a", "b"]) {
    survey.want(player);
    await new Promise(setImmediate);
    assert.equal(reader.connection.trouble !== null, player === "a");
  }
  assert.ok(survey.settled && survey.motion?.player === "b");
});

test("a restarted server's shorter timeline does not replace the one that is shown", async () => {
  const answers = [500, null, 200, 600];
  /** @type {unknown[]} */
  const shown = [];
  const reader = readerOf({
    timeline: async () => {
      shown.push(survey.timeline?.read_to);
      const read_to = answers.shift();
      return { read_to, complete: read_to !== 200 };
    },
    log: async () => ({ lines: [], next: 0 }),
  });
  reader.connection.sleep = async () => {};
  const survey = new Survey(reader, () => answers.length > 1);
  survey.want(null);
  await new Promise(setImmediate);
  assert.deepEqual([...shown, survey.timeline?.read_to], [undefined, 500, 500, 500, 600]);
});

test("graphs that are older than the timeline are asked for again", async () => {
  const answers = [400, 500, 999];
  const reader = readerOf({
    timeline: async () => ({ read_to: 500, complete: true, has_positions: true }),
    log: async () => ({ lines: [], next: 0 }),
    motion: async () => ({ read_to: answers.shift() }),
  });
  reader.connection.sleep = async () => {};
  const survey = new Survey(reader, () => false);
  survey.want(null);
  await new Promise(setImmediate);
  assert.equal(survey.motion?.read_to, 500);
});

test("the camera glides to bounds that arrive late, and ends exactly on them", () => {
  const camera = new Camera();
  const widthAt = (/** @type {number} */ width, /** @type {number} */ ms) =>
    camera.frame([0, 0, width, 1], true, ms)[2];
  assert.deepEqual([widthAt(10, 0), widthAt(30, 1000), widthAt(30, 1300)], [10, 10, 20]);
  assert.ok(camera.isEasing);
  assert.deepEqual([widthAt(30, 1600), camera.isEasing], [30, false]);
  assert.equal(camera.frame([0, 0, 50, 1], false, 1601)[2], 50);
});

test("the cache forgets stretches that are far from the playhead", async () => {
  let requests = 0;
  const stretch = async (/** @type {string} */ _, /** @type {number} */ from) => {
    requests++;
    return emptyStretch(from);
  };
  const stretches = stretchesOf(readerOf({ stretch }));
  for (let tick = 0; tick < 4000; tick += 40) {
    stretches.want(tick, 0, false);
    await new Promise(setImmediate);
    assert.ok(stretches.around(tick));
  }
  assert.equal(requests, 100);
  const kept = Array.from({ length: 100 }, (_, index) => stretches.around(index * 40)).filter(Boolean);
  assert.ok(kept.length <= 12, `${kept.length} windows are kept`);
});

test("live playback never stands still while chunks come a second apart, early or late", () => {
  const match = { lastTick: 640, rate: 64, live: true, stretches: { around: () => ({}) } };
  const playback = new Playback(/** @type {any} */ (match), () => {});
  playback.goLive();
  for (let second = 0; second < 600; second++) {
    const arrival = (second * 17) % 30;
    for (let frame = 0; frame < 60; frame++) {
      // The server's clock is a little slower than ours.
      if (frame === arrival) match.lastTick += 63;
      const before = playback.position;
      playback.advance(1 / 60);
      assert.ok(playback.position - before > 0.9 && playback.position - before < 1.2, `a stutter at ${second} s`);
      assert.ok(playback.live && match.lastTick - playback.position < 4 * 64);
    }
  }
});
