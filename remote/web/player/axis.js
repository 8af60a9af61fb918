import { clamp } from "./numbers.js";

/** @import { Match } from "./match.js" */

/** The shortest stretch that the timeline zooms in to. */
const SPAN_SECONDS_MIN = 10;

/** The ticks that the timeline and the graphs show: the whole match, until the viewer zooms in. */
export class Axis {
  #match;
  /** @type {{from: number, span: number} | null} */
  #zoomed = null;

  /** @param {Match} match */
  constructor(match) {
    this.#match = match;
  }

  get from() {
    return this.#zoomed?.from ?? 0;
  }

  get span() {
    return this.#zoomed?.span ?? Math.max(1, this.#match.lastTick);
  }

  get zoomed() {
    return this.#zoomed !== null;
  }

  /**
   * How far along the axis `tick` is, from 0 to 1 if it is on it.
   * @param {number} tick
   */
  shareOf(tick) {
    return (tick - this.from) / this.span;
  }

  /** @param {number} share */
  tickAt(share) {
    return Math.round(this.from + clamp(share, 0, 1) * this.span);
  }

  /**
   * @param {number} factor
   * @param {number} pivot The tick that stays in place.
   */
  zoomBy(factor, pivot) {
    const span = Math.max(this.span / factor, SPAN_SECONDS_MIN * this.#match.rate);
    this.#show(pivot - this.shareOf(pivot) * span, span);
  }

  /**
   * Scrolls, if that is needed to show `tick`.
   * @param {number} tick
   */
  reveal(tick) {
    // The slack is for a drag to the very edge, whose tick was rounded.
    if (!this.#zoomed || (tick > this.from - 1 && tick < this.from + this.span + 1)) return;
    this.#show(tick - this.span / 4, this.span);
  }

  /**
   * @param {number} from
   * @param {number} span
   */
  #show(from, span) {
    const { lastTick, live } = this.#match;
    // A running match needs room to grow into, or the axis would scroll on every frame.
    const end = lastTick + (live ? span / 2 : 0);
    this.#zoomed = span < lastTick ? { from: clamp(from, 0, end - span), span } : null;
  }
}
