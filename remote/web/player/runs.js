/** @import { Track } from "./source.js" */

/**
 * Consecutive sightings of one thing, in game units.
 * @typedef {object} Run
 * @property {string} id
 * @property {string | null} kind
 * @property {string | null} team
 * @property {boolean} private
 * @property {number} until The first tick on which it is no longer shown, which may be infinite.
 * @property {Float64Array} ticks
 * @property {Float64Array} x
 * @property {Float64Array} y
 * @property {Float64Array} yaw NaN where the game gives none.
 * @property {Float64Array} health NaN where the game gives none.
 */

const COLUMNS = /** @type {const} */ (["ticks", "x", "y", "yaw", "health"]);

/**
 * @param {Track[]} tracks
 * @returns {Run[]}
 */
export function decodeRuns(tracks) {
  return tracks
    .filter((track) => track.ticks.length > 0)
    .map((track) => {
      const { length } = track.ticks;
      return {
        id: track.id,
        kind: track.kind ?? null,
        team: track.team ?? null,
        private: track.private,
        until: track.until ?? Infinity,
        ticks: sums(track.ticks, length, 1),
        x: sums(track.x, length, 1000),
        y: sums(track.y, length, 1000),
        yaw: sums(track.yaw, length, 1000),
        health: sums(track.health, length, 1000),
      };
    });
}

/**
 * @param {number[] | null | undefined} differences
 * @param {number} length
 * @param {number} divisor
 */
function sums(differences, length, divisor) {
  const values = new Float64Array(length);
  if (!differences) return values.fill(NaN);
  let sum = 0;
  for (let at = 0; at < length; at++) {
    sum += differences[at];
    values[at] = sum / divisor;
  }
  return values;
}

/**
 * The runs of consecutive stretches, with each run that crosses from one to the next made whole.
 * @param {{from: number, runs: Run[]}[]} pieces
 * @returns {Run[]}
 */
export function joinRuns(pieces) {
  /** @type {{parts: Run[], until: number}[]} */
  const chains = [];
  /** @type {Map<string, (typeof chains)[number]>} */
  let open = new Map();
  for (const piece of pieces) {
    const earlier = open;
    open = new Map();
    // Whatever this stretch does not carry on is not shown in it.
    for (const chain of earlier.values()) chain.until = Math.min(chain.until, piece.from);
    for (const run of piece.runs) {
      const key = JSON.stringify([run.id, run.kind, run.team, run.private]);
      let chain = earlier.get(key);
      // A stretch repeats the last sample before its start, which is what joins the two.
      if (chain?.parts.at(-1)?.ticks.at(-1) !== run.ticks[0]) chain = undefined;
      if (!chain) chains.push((chain = { parts: [], until: Infinity }));
      chain.parts.push(run);
      chain.until = run.until;
      open.set(key, chain);
    }
  }
  return chains.map(({ parts, until }) => concatenate(parts, until));
}

/**
 * @param {Run[]} parts Each but the first starts with the last sample of the one before.
 * @param {number} until
 */
function concatenate(parts, until) {
  const whole = { ...parts[0], until };
  if (parts.length === 1) return whole;
  const length = parts.reduce((sum, part) => sum + part.ticks.length - 1, 1);
  for (const column of COLUMNS) {
    whole[column] = new Float64Array(length);
    let at = 0;
    for (const part of parts) {
      whole[column].set(part[column], at);
      at += part.ticks.length - 1;
    }
  }
  return whole;
}
