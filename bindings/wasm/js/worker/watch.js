// The worker's methods for playing one match. Large answers stay JSON text, which is cheaper to pass than objects.

import { Watch } from "../../generated/read.js";

/** @import { Given } from "../input.js" */

/**
 * What a match says of itself. A doubt says why the maps or the players may be out of date.
 * @typedef {object} Facts
 * @property {string} game
 * @property {string} server
 * @property {number} start_ms
 * @property {number} seconds
 * @property {string[]} maps
 * @property {string | null} map_doubt
 * @property {{id: string, name: string}[]} players
 * @property {string | null} players_doubt
 */

/** @type {Watch} */
let watch;
/** Resolves when a running match has grown or ended, or at once with false if it is over. */
let growth = Promise.resolve(false);

/** @param {{given: Given, showsPrivate: boolean}} input */
export async function open({ given, showsPrivate }) {
  watch = await Watch.open(given, showsPrivate);
  void follow();
  return { isLarge: watch.isLarge };
}

async function follow() {
  do growth = watch.changed();
  while (await growth);
}

export const overview = () => watch.overview();

/** @param {{from: number, raw: boolean}} input */
export async function stretch({ from, raw }) {
  const grown = growth;
  const now = await watch.stretch(from, raw);
  return now === "null" && (await grown) ? watch.stretch(from, raw) : now;
}

/** @param {{isWhole: boolean}} input */
export async function timeline({ isWhole }) {
  return { isAtEnd: await watch.advance(isWhole), json: watch.timeline() };
}

/** @param {number} index */
export const log = (index) => watch.log(index);

/** @param {string} player */
export const motion = (player) => watch.motion(player);

/** @returns {Facts} */
export const facts = () => JSON.parse(watch.facts());
