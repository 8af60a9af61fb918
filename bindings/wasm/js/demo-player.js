/// <reference lib="esnext.disposable" preserve="true" />
// Playback with a clock, pause and seek.

import { checkFinite, checkOptions, checkSignal, toTick, wrongType } from "./arguments.js";
import { TickreelError } from "./error.js";

/** @import { PlayerEvent, PlayerStatus } from "./types.js" */

/** How long one frame's events may take: half of a frame at 60 Hz. */
const FRAME_MS = 8;

/**
 * Plays a demo. It has no clock and calls nothing back: give it elapsed time or a command, and take its events.
 *
 * The state at a tick is the one after all records of that tick. Seeking there gives the same state as playing there.
 * @template [T=number]
 */
export class DemoPlayer {
  #match;
  #handle;
  #free;
  #isClosed = false;
  /** The facts of the match as the player knows it. */
  #known;

  /**
   * Players come from `Demo.play`.
   * @param {unknown} match
   * @param {[string[], boolean]} filter
   */
  constructor(match, filter) {
    this.#match = /** @type {import("./match.js").Match} */ (match);
    this.#handle = this.#match.opened.player(...filter, this.#match.maker);
    this.#free = this.#match.own(this.#handle);
    this.#known = this.#match.facts;
  }

  /** The player in WebAssembly, on the match as it is now. */
  get #player() {
    if (this.#isClosed) throw new TickreelError("closed", "the player has been closed");
    this.#match.checkOpen();
    if (this.#known !== this.#match.facts) {
      this.#known = this.#match.facts;
      this.#handle.extend();
    }
    return this.#handle;
  }

  /**
   * Lets real time pass, and gives the events that are due. Call it on every animation frame, also while paused.
   *
   * It never waits. It stops at the end of a tick once it has run for 8 ms, or when bytes are missing, and the next call
   * carries on from there. No event is lost if you leave the loop early.
   * @param {number} elapsedMs The time since the last call. A negative one counts as 0.
   * @returns {Generator<PlayerEvent<T>, void, undefined>}
   */
  advance(elapsedMs) {
    checkFinite("elapsedMs", elapsedMs);
    this.#player.advance(Math.max(0, elapsedMs) / 1000);
    this.#match.follow();
    return this.#dueEvents();
  }

  /** @returns {Generator<PlayerEvent<T>, void, undefined>} */
  *#dueEvents() {
    const deadline = performance.now() + FRAME_MS;
    for (let event; (event = this.#player.next());) {
      yield event;
      if (this.#isClosed || (event.type === "tick_end" && performance.now() > deadline)) return;
    }
  }

  /**
   * Gives all events that are due, and waits for their bytes. Use it after `seek` or `step` where there are no frames.
   * @param {{signal?: AbortSignal}} [options]
   * @returns {AsyncGenerator<PlayerEvent<T>, void, undefined>}
   */
  catchUp(options = {}) {
    checkOptions(options, ["signal"]);
    checkSignal(options.signal);
    return this.#allDueEvents(options.signal);
  }

  /**
   * @param {AbortSignal | undefined} signal
   * @returns {AsyncGenerator<PlayerEvent<T>, void, undefined>}
   */
  async *#allDueEvents(signal) {
    for (;;) {
      const breath = this.#match.breath();
      if (breath) await breath;
      signal?.throwIfAborted();
      const event = this.#player.next();
      if (event) yield event;
      else if (this.status === "buffering") await this.#match.wait(signal, (stop) => this.#player.buffer(stop));
      else return;
    }
  }

  /**
   * Goes to the state after `tick`, or to the nearest end of the demo. The events that get there come with the next
   * calls of `advance` or `catchUp`, and the last of them is `seeked`.
   * @param {number | bigint} tick
   */
  seek(tick) {
    this.#player.seek(toTick("tick", tick));
  }

  /**
   * Pauses, and moves by this many ticks. A negative number goes back.
   * @param {number} ticks
   */
  step(ticks) {
    if (typeof ticks !== "number") throw wrongType("ticks", "a number", ticks);
    if (!Number.isSafeInteger(ticks)) throw new RangeError(`ticks must be a whole number, not ${ticks}`);
    this.#player.step(BigInt(ticks));
  }

  /** Stops time. Events that were already due still come. */
  pause() {
    this.#player.paused = true;
  }

  /** Lets time count again. */
  play() {
    this.#player.paused = false;
  }

  /** Plays a live match's newest ticks, at normal speed. It does nothing if the match is not live. */
  goLive() {
    this.#player.goLive();
  }

  /**
   * The speed, where 1 is real time. A value outside 0.25 to 8 is clamped.
   * @type {number}
   */
  get speed() {
    return this.#player.speed;
  }

  set speed(speed) {
    checkFinite("speed", speed);
    this.#player.speed = speed;
  }

  /**
   * What the player is doing.
   * @type {PlayerStatus}
   */
  get status() {
    return /** @type {PlayerStatus} */ (this.#player.status);
  }

  /**
   * Whether the player has been paused, even if its status says something else.
   * @type {boolean}
   */
  get isPaused() {
    return this.#player.paused;
  }

  /**
   * Whether a seek is under way. Apply its events to the state, but mute their sounds and effects.
   * @type {boolean}
   */
  get isSeeking() {
    return this.#player.seeking;
  }

  /**
   * The last tick that has been played in full; null from a reset until there is one.
   * @type {T | null}
   */
  get tick() {
    const { position } = this.#player;
    return position === undefined ? null : /** @type {T} */ (this.#match.maker.tick(position));
  }

  /**
   * How far time has got towards the next tick, from 0 up to 1, for interpolation.
   * @type {number}
   */
  get fraction() {
    return this.#player.fraction;
  }

  /** Frees the player's memory now, and not when it is collected. Closing the demo closes its players too. */
  close() {
    this.#isClosed = true;
    this.#free();
  }

  [Symbol.dispose]() {
    this.close();
  }
}
