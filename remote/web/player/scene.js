// Where everything is at one moment. These are pure functions, so a seek shows what playing there would.

import { countLeading } from "./sorted.js";

/** @import { Run } from "./runs.js" */
/** @import { Ticks } from "./source.js" */
/** @import { Nearby } from "./stretches.js" */

/**
 * @typedef {object} Thing
 * @property {string} id
 * @property {string | null} kind Null for a player.
 * @property {string | null} team
 * @property {string | null} name
 * @property {number} x
 * @property {number} y
 * @property {number} yaw NaN if unknown.
 * @property {number} health NaN if unknown.
 * @property {number[]} trail Recent places as x, y, x, y and so on, from the present backwards.
 */

/** A thing that has not been sighted for this long is no longer shown. The server keeps to the same limit. */
const SHOWN_SECONDS_MAX = 10;
/** Between sightings that are further apart, a straight line would be a guess. */
const GLIDE_SECONDS_MAX = 2;
const TRAIL_SECONDS = 1.25;
/** A step is a teleport if it is this many times as fast as nearly all steps around it. */
const TELEPORT_FACTOR = 5;
const TELEPORT_NEIGHBOURS = 8;

/**
 * @param {Nearby} nearby
 * @param {number} tick It may lie between two ticks.
 * @param {number} rate Ticks per second.
 * @param {Ticks[]} holes Where nothing is known.
 * @param {Map<string, string>} names The players', by id.
 * @returns {Thing[]}
 */
export function thingsAt(nearby, tick, rate, holes, names = new Map()) {
  const reach = (GLIDE_SECONDS_MAX + TRAIL_SECONDS) * rate;
  const nearHoles = holes.filter((hole) => hole.from <= tick + reach && hole.to >= tick - reach);
  /** @type {Thing[]} */
  const things = [];
  for (const run of nearby.runs) {
    const at = countLeading(run.ticks, (sighted) => sighted <= tick) - 1;
    if (at < 0 || tick >= run.until || tick - run.ticks[at] > SHOWN_SECONDS_MAX * rate) continue;
    const place = placeAt(run, at, tick, (step) => glides(run, step, rate, nearHoles), TRAIL_SECONDS * rate);
    const name = run.kind === null ? (names.get(run.id) ?? null) : null;
    things.push({ id: run.id, kind: run.kind, team: run.team, name, health: run.health[at], ...place });
  }
  return things;
}

/**
 * @param {Run} run
 * @param {number} at The last sample at or before `tick`.
 * @param {number} tick
 * @param {(step: number) => boolean} isSmooth
 * @param {number} trailTicks
 */
function placeAt(run, at, tick, isSmooth, trailTicks) {
  /** @type {(column: Float64Array, step: number, when: number) => number} */
  const between = (column, step, when) => column[step] + (column[step + 1] - column[step]) * shareOf(run, step, when);
  const moving = tick > run.ticks[at] && isSmooth(at);
  const x = moving ? between(run.x, at, tick) : run.x[at];
  const y = moving ? between(run.y, at, tick) : run.y[at];
  const turn = moving ? shortestTurn(run.yaw[at + 1] - run.yaw[at]) * shareOf(run, at, tick) : 0;

  const trail = [x, y];
  const start = tick - trailTicks;
  for (let step = at; run.ticks[step] > start; step--) {
    trail.push(run.x[step], run.y[step]);
    if (!isSmooth(step - 1)) break;
    if (run.ticks[step - 1] <= start) trail.push(between(run.x, step - 1, start), between(run.y, step - 1, start));
  }
  return { x, y, yaw: run.yaw[at] + (turn || 0), trail };
}

/** @type {(run: Run, step: number, tick: number) => number} */
const shareOf = (run, step, tick) => (tick - run.ticks[step]) / (run.ticks[step + 1] - run.ticks[step]);

/** @param {number} radians */
const shortestTurn = (radians) => radians - 2 * Math.PI * Math.round(radians / (2 * Math.PI));

/**
 * Whether the thing travelled from sample `step` to the next, rather than appearing there.
 * @param {Run} run
 * @param {number} step
 * @param {number} rate
 * @param {Ticks[]} holes
 */
function glides(run, step, rate, holes) {
  if (step < 0 || step + 1 >= run.ticks.length) return false;
  const from = run.ticks[step];
  const to = run.ticks[step + 1];
  if (to - from > GLIDE_SECONDS_MAX * rate) return false;
  if (to - from > 1 && holes.some((hole) => hole.from < to && hole.to > from)) return false;
  return !isTeleport(run, step);
}

/**
 * Games differ in their units, so a teleport is known by the steps around it: a speed hack makes many fast steps in
 * a row, and a respawn only one.
 * @param {Run} run
 * @param {number} step
 */
function isTeleport(run, step) {
  const steps = run.ticks.length - 1;
  const threshold = squaredSpeed(run, step) / TELEPORT_FACTOR ** 2;
  let alike = 0;
  for (let away = 1; away <= TELEPORT_NEIGHBOURS; away++) {
    if (step - away >= 0 && squaredSpeed(run, step - away) >= threshold) alike++;
    if (step + away < steps && squaredSpeed(run, step + away) >= threshold) alike++;
    // One step alike may be a second teleport.
    if (alike >= 2) return false;
  }
  return threshold > 0;
}

/** @type {(run: Run, step: number) => number} */
function squaredSpeed({ ticks, x, y }, step) {
  return ((x[step + 1] - x[step]) ** 2 + (y[step + 1] - y[step]) ** 2) / (ticks[step + 1] - ticks[step]) ** 2;
}
