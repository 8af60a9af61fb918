/// <reference lib="esnext.disposable" preserve="true" />
// Opening a demo, and what can be done with it.

import * as wasm from "../generated/read.js";
import { TICK_MAX, checkOptional, checkOptions, checkSignal, toFilter, toTick } from "./arguments.js";
import { DemoPlayer } from "./demo-player.js";
import { load } from "./load.js";
import { locate } from "./locate.js";
import { Match } from "./match.js";
import { readEntries } from "./read.js";

/** @import { Input } from "./input.js" */
/** @import { ChannelOptions, Entry, Gap, Header, Mark, Summary } from "./types.js" */

/**
 * @template {boolean} [Big=false]
 * @typedef {object} OpenOptions
 * @property {boolean} [follow] Keeps up with a match at a URL while it is being recorded. Without it, such a match is
 *   opened as it is now, and counts as unfinished.
 * @property {Big} [bigint] Gives ticks as `bigint`s. Without it, a tick of 2^53 or more is an error.
 * @property {AbortSignal} [signal] Cancels the opening. It has no effect afterwards.
 */

/**
 * @typedef {object} RangeOptions
 * @property {number | bigint} [from] The first tick to read.
 * @property {number | bigint} [to] The last tick to read.
 * @property {AbortSignal} [signal]
 */

/** @typedef {RangeOptions & ChannelOptions} ReadOptions */

/**
 * Opens a demo, an export or a match in parts. Of a finished demo it reads only the header and the index.
 *
 * Opening is not verifying. Damage shows as an error when it is read, but only `verify` tells who made the demo.
 * @template {boolean} [Big=false]
 * @param {Input} input
 * @param {OpenOptions<Big>} [options]
 * @returns {Promise<Demo<Big extends true ? bigint : number>>}
 */
export async function open(input, options = {}) {
  checkOptions(options, ["follow", "bigint", "signal"]);
  const { follow, bigint, signal } = options;
  checkOptional("follow", follow, "boolean");
  checkOptional("bigint", bigint, "boolean");
  checkSignal(signal);
  const [given] = await Promise.all([locate(input), load()]);
  // A file is read as it was when it was chosen, so waiting for more would be in vain.
  if (follow && !given.url) throw new TypeError("only a URL can be followed: serve the folder with `tickreel serve`");
  const opened = await wasm.open(given, follow ?? false, signal);
  try {
    return new Demo(new Match(opened, bigint ?? false));
  } catch (error) {
    opened.free();
    throw error;
  }
}

/**
 * An open demo. Any number of readers and players can use it at once.
 * @template [T=number] The type of a tick.
 */
export class Demo {
  #match;

  /**
   * Demos come from `open`.
   * @param {unknown} match
   */
  constructor(match) {
    this.#match = /** @type {Match} */ (match);
    const header = JSON.parse(this.#match.opened.header());
    /**
     * The recording as it was at its start.
     * @readonly
     * @type {Header}
     */
    this.header = { ...header, startTime: new Date(header.startTime) };
  }

  /**
   * The first tick; null if the demo is empty.
   * @type {T | null}
   */
  get firstTick() {
    return this.#match.facts.firstTick;
  }

  /**
   * The last tick; null if the demo is empty.
   * @type {T | null}
   */
  get lastTick() {
    return this.#match.facts.lastTick;
  }

  /**
   * The game time that the ticks take.
   * @type {number}
   */
  get durationSeconds() {
    return this.#match.facts.durationSeconds;
  }

  /**
   * Whether the match is being followed, and has not ended.
   * @type {boolean}
   */
  get isLive() {
    return this.#match.facts.isLive;
  }

  /**
   * The final hash that the seal claims; null without a seal.
   * @type {string | null}
   */
  get finalHash() {
    return this.#match.facts.finalHash;
  }

  /**
   * All that the demo is known to lack, in order: lost records, withheld stretches, missing parts and a missing end.
   * @type {readonly Gap<T>[]}
   */
  get gaps() {
    return this.#match.facts.gaps;
  }

  /**
   * The gaps in words, and the files that were left out because they are no part of the match. Show them to the user.
   * @type {readonly string[]}
   */
  get warnings() {
    return this.#match.facts.warnings;
  }

  /**
   * The public marks, from the index. `read` gives those of other audiences too.
   * @returns {Mark<T>[]}
   */
  marks() {
    return this.#match.maker.parse(this.#match.opened.marks());
  }

  /**
   * Reads all of the demo, as far as it is known now, and tells who played and what the channels hold.
   * @param {{signal?: AbortSignal}} [options]
   * @returns {Promise<Summary>}
   */
  async summary(options = {}) {
    checkOptions(options, ["signal"]);
    checkSignal(options.signal);
    return JSON.parse(await this.#match.wait(options.signal, (stop) => this.#match.opened.summary(stop)));
  }

  /**
   * Gives records, marks and gaps in the order of recording. In a live match it goes on until the match ends.
   *
   * At damage it throws an error of the kind `damaged`, and never gives a wrong record.
   * @param {ReadOptions} [options]
   * @returns {AsyncGenerator<Entry<T>, void, undefined>}
   */
  read(options = {}) {
    checkOptions(options, ["from", "to", "channels", "exceptChannels", "signal"]);
    const { from = 0, to = TICK_MAX, signal } = options;
    checkSignal(signal);
    return readEntries(this.#match, toTick("from", from), toTick("to", to), toFilter(options), signal);
  }

  /**
   * A new player, which is playing from the first tick.
   * @param {ChannelOptions} [options]
   * @returns {DemoPlayer<T>}
   */
  play(options = {}) {
    checkOptions(options, ["channels", "exceptChannels"]);
    return new DemoPlayer(this.#match, toFilter(options));
  }

  /**
   * Waits until a live match has grown or ended. It gives false at once if the match is not live. Readers and players
   * do this by themselves.
   * @param {{signal?: AbortSignal}} [options]
   * @returns {Promise<boolean>}
   */
  async changed(options = {}) {
    checkOptions(options, ["signal"]);
    checkSignal(options.signal);
    this.#match.checkOpen();
    if (!this.isLive) return false;
    await this.#match.changed(options.signal);
    return true;
  }

  /**
   * Cancels the demo's requests, and frees its memory now and not when it is collected. Its readers and players then
   * throw an error of the kind `closed`.
   */
  close() {
    this.#match.close();
  }

  [Symbol.dispose]() {
    this.close();
  }
}
