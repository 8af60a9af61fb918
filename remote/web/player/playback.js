import { clamp } from "./numbers.js";

/** @import { Match } from "./match.js" */
/** @import { Ticks } from "./source.js" */

export const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];

/** A recorder releases about a second at a time, so playing this far behind the edge leaves a second to spare. */
const LIVE_MARGIN_SECONDS = 2;
/** The margin grows by a second whenever playback runs dry, up to this. */
const LIVE_MARGIN_SECONDS_MAX = 10;
/** Live playback runs this much faster or slower to keep its margin, which is too little to notice. */
const LIVE_DRIFT = 0.08;
/** Further behind than this, as after a hidden tab or an outage, live playback jumps instead. */
const LIVE_BEHIND_SECONDS_MAX = 8;

/** The playhead, and how it moves. It is given the time that has passed, and reads no clock. */
export class Playback {
  /** In ticks. It lies between two ticks only while playing. */
  position = 0;
  playing = false;
  speed = 1;
  /** Whether it keeps up with a running match. */
  live = false;
  /** @type {Ticks | null} */
  loop = null;
  #match;
  #onChange;
  #marginSeconds = LIVE_MARGIN_SECONDS;
  /** Whether live playback has run dry, and waits for its margin to fill. */
  #starved = false;

  /**
   * @param {Match} match
   * @param {() => void} onChange Called for everything but the playhead's steady advance.
   */
  constructor(match, onChange) {
    this.#match = match;
    this.#onChange = onChange;
  }

  get tick() {
    return Math.floor(this.position);
  }

  /** Whether live playback stands still for want of data. */
  get starved() {
    return this.live && this.#starved;
  }

  /** @param {number} tick */
  seek(tick) {
    if (Number.isNaN(tick)) return;
    this.position = this.#match.nearestTick(tick);
    this.live = false;
    this.#onChange();
  }

  /** @param {number} seconds */
  skip(seconds) {
    this.seek(this.tick + Math.sign(seconds) * Math.max(1, Math.round(Math.abs(seconds) * this.#match.rate)));
  }

  /** @param {number} ticks */
  step(ticks) {
    this.playing = false;
    this.seek(this.tick + ticks);
  }

  pause() {
    this.playing = false;
    this.live = false;
    this.position = this.tick;
    this.#onChange();
  }

  toggle() {
    if (this.playing) return this.pause();
    if (!this.#match.live && this.tick >= this.#match.lastTick) this.position = 0;
    this.playing = true;
    this.#onChange();
  }

  /** @param {number} speed */
  setSpeed(speed) {
    this.speed = speed;
    if (speed !== 1) this.live = false;
    this.#onChange();
  }

  /** @param {number} steps Through the list of speeds. */
  changeSpeed(steps) {
    this.setSpeed(SPEEDS[clamp(SPEEDS.indexOf(this.speed) + steps, 0, SPEEDS.length - 1)]);
  }

  goLive() {
    if (!this.#match.live) return;
    this.position = this.#liveTick();
    this.#keepUp();
  }

  /** @param {number} seconds */
  advance(seconds) {
    const { lastTick, rate, live: running, stretches } = this.#match;
    if (!running && lastTick >= 0 && this.tick > lastTick) this.seek(lastTick);
    if (!this.playing) return;
    if (this.live && !running) {
      this.live = false;
      this.#onChange();
    }
    const pace = this.live ? this.#livePace() : this.speed;
    if (!stretches?.around(this.position)) return;

    const next = this.position + seconds * rate * pace;
    if (this.loop && this.tick <= this.loop.to && next >= Math.min(this.loop.to + 1, lastTick)) {
      this.position = this.loop.from;
      this.live = false;
      return;
    }
    this.position = Math.min(next, lastTick);
    if (!running) {
      if (next >= lastTick) this.pause();
    } else if (!this.live) {
      if (!this.loop && this.speed >= 1 && next >= this.#liveTick()) this.#keepUp();
    } else if (next > lastTick) {
      this.#starved = true;
      this.#marginSeconds = Math.min(this.#marginSeconds + 1, LIVE_MARGIN_SECONDS_MAX);
    }
  }

  #liveTick() {
    return Math.max(0, Math.floor(this.#match.lastTick - this.#marginSeconds * this.#match.rate));
  }

  #keepUp() {
    this.live = true;
    this.playing = true;
    this.speed = 1;
    this.#starved = false;
    this.#onChange();
  }

  /** The speed that holds the margin. It jumps if the playhead is too far behind for that. */
  #livePace() {
    const behindSeconds = (this.#liveTick() - this.position) / this.#match.rate;
    // The playhead is past the edge only if the server has replaced the match with a shorter one.
    if (behindSeconds > LIVE_BEHIND_SECONDS_MAX || this.tick > this.#match.lastTick) this.position = this.#liveTick();
    if (behindSeconds >= -1) this.#starved = false;
    if (this.#starved) return 0;
    if (behindSeconds > 1) return 1 + LIVE_DRIFT;
    return behindSeconds < -1 ? 1 - LIVE_DRIFT : 1;
  }
}
