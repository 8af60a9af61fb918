// Checks what a game passes, and turns it into what the WebAssembly takes.

import { bytesOf, wrongType } from "../arguments.js";

/** @import { Channel } from "./types.js" */

/** More than any name or label of a demo may have. It keeps a huge string out of the WebAssembly's memory. */
const LABEL_LENGTH_MAX = 1 << 20;
/** The most that file systems take, less room for `.part2`. */
const NAME_LENGTH_MAX = 200;
/** The bytes of a name or an id that readers keep. */
const PLAYER_TEXT_LENGTH_MAX = 1024;

const encoder = new TextEncoder();

/**
 * A string as the recorder takes it. One that is cut here is still too long for the recorder, which says so.
 * @param {string} name
 * @param {unknown} value
 */
export function label(name, value) {
  if (typeof value !== "string") throw wrongType(name, "a string", value);
  // JSON could hold half a surrogate pair, which the recorder would not parse.
  return value.slice(0, LABEL_LENGTH_MAX).replace(/\p{Surrogate}/gu, "\uFFFD");
}

/**
 * A player's name, or their id, which may be a number.
 * @param {"id" | "name"} name
 * @param {unknown} value
 */
export function playerText(name, value) {
  const isNumberedId = name === "id" && (Number.isFinite(value) || typeof value === "bigint");
  return label(name, isNumberedId ? String(value) : value).slice(0, PLAYER_TEXT_LENGTH_MAX);
}

/**
 * @param {string} name
 * @param {unknown} value
 */
export function amount(name, value) {
  if (typeof value !== "number") throw wrongType(name, "a number", value);
  if (!(value >= 0)) throw new RangeError(`${name} must be 0 or more, not ${value}`);
  // JSON has no Infinity.
  return Math.min(value, Number.MAX_SAFE_INTEGER);
}

/** @param {unknown} tick */
export function toTick(tick) {
  if (typeof tick !== "number" && typeof tick !== "bigint") throw wrongType("tick", "a number or a bigint", tick);
  const isWhole = typeof tick === "bigint" ? tick < 1n << 64n : Number.isSafeInteger(tick);
  if (!isWhole || tick < 0) throw new RangeError(`tick must be a whole number from 0 up, not ${tick}`);
  return BigInt(tick);
}

/**
 * The name for a new demo: the one that was given, or else one that no other demo has.
 * @param {unknown} given
 * @param {string} about A word for the middle of a made name.
 */
export function newName(given, about) {
  if (given === undefined) {
    const time = new Date().toISOString().replace("T", "_").replaceAll(":", "").slice(0, 17);
    const word = [...about.replace(/[^\p{L}\p{M}\p{N}_-]+/gu, "-")].slice(0, 32).join("");
    return `${time}Z_${word}_${crypto.getRandomValues(new Uint32Array(1))[0].toString(16).padStart(8, "0")}.reel`;
  }
  const name = label("name", given);
  // The parts of a match are named by what comes before ".reel".
  if (/^[^/\\\p{Cc}]+\.reel$/iu.test(name) && name.length <= NAME_LENGTH_MAX) return name;
  throw new RangeError(`name must be a file name that ends in .reel, with at most ${NAME_LENGTH_MAX} characters`);
}

/**
 * The bytes of a record or a keyframe's part.
 * @param {Channel} channel
 * @param {unknown} value
 */
export function payload({ name, encoding }, value) {
  const refuse = (/** @type {string} */ wanted) => wrongType(`a value for the channel "${name}"`, wanted, value);
  if (encoding === "text") {
    if (typeof value !== "string") throw refuse("a string");
    return encoder.encode(value);
  }
  const bytes = bytesOf(value);
  if (encoding !== "json") {
    if (!bytes) throw refuse("bytes");
    return bytes;
  }
  // JSON would have bytes as an object with a key for each, or as nothing.
  const json = bytes ? undefined : JSON.stringify(value);
  if (json === undefined) throw refuse("something that JSON can hold");
  // Looking at every member is several times slower, so it is done only if one may have been emptied.
  if (json.includes("{}")) checkNothingEmptied(name, value);
  return encoder.encode(json);
}

/**
 * Fails if the value holds something that JSON writes as `{}` whatever is in it. An empty one fails too, so that a
 * game's developer hears of it on the first tick.
 * @param {string} channel
 * @param {unknown} value
 */
function checkNothingEmptied(channel, value) {
  JSON.stringify(value, (key, member) => {
    if (![Map, Set, ArrayBuffer].some((type) => member instanceof type)) return member;
    const what = `${key === "" ? "a value" : `"${key}" in a value`} for the channel "${channel}"`;
    throw wrongType(what, "something that JSON can hold", member);
  });
}
