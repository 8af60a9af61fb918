import { changeDetector, element } from "./dom.js";
import { Surface } from "./surface.js";
import { gameTick, matchTime } from "./text.js";

/** @import { Theme } from "./colours.js" */
/** @import { Session } from "./session.js" */
/** @import { Line } from "./source.js" */

/** The marks stand in a row of this height, above the bar. */
export const MARKS_HEIGHT = 14;
const BAR_HEIGHT = 10;
const LABEL_PIXELS_MIN = 72;
const LABEL_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
const MARK_REACH_PIXELS = 6;
/** A kind of mark stands tall if the match has no more than this many, so that a ban shows among a thousand kills. */
const RARE_MARKS_MAX = 12;

/** The timeline's slider: marks, a bar with the match's holes, and times. */
export class Ruler {
  #session;
  #surface;
  #played = element("div", { class: "tr-played" });
  #detect = { picture: changeDetector(), value: changeDetector() };

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    this.#surface = new Surface(session.redraw);
    const attributes = { class: "tr-ruler", role: "slider", tabindex: 0, "aria-label": "Timeline", "aria-valuemin": 0 };
    this.element = element("div", attributes, this.#played, this.#surface.canvas);
  }

  /**
   * The marks under a pointer, the nearest first.
   * @param {number} x
   */
  marksAt(x) {
    const { axis, marks } = this.#session;
    const distance = (/** @type {Line} */ mark) => Math.abs(axis.shareOf(mark.tick) * this.#surface.width - x);
    return marks.filter((mark) => distance(mark) <= MARK_REACH_PIXELS).sort((a, b) => distance(a) - distance(b));
  }

  render() {
    const { match, playback, axis, marks, theme } = this.#session;
    this.#played.style.setProperty("--at", String(axis.shareOf(playback.position)));
    // While playing, a screen reader would read out every change.
    const said = playback.playing ? Math.floor(playback.tick / match.rate / 5) : playback.tick;
    if (this.#detect.value(said, playback.playing, match.lastTick, match.overview)) {
      const tick = match.overview ? `, tick ${gameTick(match.overview, playback.tick)}` : "";
      this.element.ariaValueMax = String(Math.max(playback.tick, match.lastTick));
      this.element.ariaValueNow = String(playback.tick);
      this.element.ariaValueText = `${matchTime(playback.tick, match.rate)} of ${matchTime(match.lastTick, match.rate)}${tick}`;
    }
    const inputs = [axis.from, axis.span, marks, match.overview, match.timeline, theme, this.#surface.version];
    if (!this.#detect.picture(...inputs) || this.#surface.width === 0) return;
    const context = this.#surface.begin();
    const xOf = (/** @type {number} */ tick) => axis.shareOf(tick) * this.#surface.width;
    if (match.lastTick > 0) this.#drawTimes(context, xOf);
    for (const { kind, from, to } of match.holes.toReversed()) {
      const left = Math.max(xOf(from), -BAR_HEIGHT);
      const right = Math.min(xOf(to + 1), this.#surface.width + BAR_HEIGHT);
      if (right > left) drawHole(context, theme, kind, left, Math.max(right - left, 2));
    }
    drawMarks(context, theme, marks, xOf);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {(tick: number) => number} xOf
   */
  #drawTimes(context, xOf) {
    const { match, axis, theme } = this.#session;
    const { width } = this.#surface;
    const least = ((axis.span / match.rate) * LABEL_PIXELS_MIN) / width;
    const step = (LABEL_SECONDS.find((seconds) => seconds >= least) ?? Math.ceil(least / 3600) * 3600) * match.rate;
    context.font = `10.5px ${theme.font}`;
    context.textBaseline = "top";
    context.fillStyle = theme.muted;
    for (let count = Math.ceil(axis.from / step); xOf(count * step) < width; count++) {
      const x = Math.round(xOf(count * step));
      const label = matchTime(count * step, match.rate);
      context.fillRect(x, MARKS_HEIGHT + BAR_HEIGHT + 2, 1, 5);
      if (x + 4 + context.measureText(label).width < width)
        context.fillText(label, x + 4, MARKS_HEIGHT + BAR_HEIGHT + 4);
    }
  }
}

/**
 * Each kind of hole has a pattern as well as a colour.
 * @param {CanvasRenderingContext2D} context
 * @param {Theme} theme
 * @param {import("./match.js").Hole["kind"]} kind
 * @param {number} left
 * @param {number} width
 */
function drawHole(context, theme, kind, left, width) {
  context.save();
  context.beginPath();
  context.rect(left, MARKS_HEIGHT, width, BAR_HEIGHT);
  context.clip();
  context.fillStyle = { gap: theme.warn, withheld: theme.staff, damage: theme.bad }[kind];
  context.fill();
  if (kind !== "damage" && width > 6) {
    const slant = kind === "gap" ? BAR_HEIGHT : 0;
    context.beginPath();
    for (let x = left + 3 - slant; x < left + width; x += 6) {
      context.moveTo(x, MARKS_HEIGHT + BAR_HEIGHT);
      context.lineTo(x + slant, MARKS_HEIGHT);
    }
    context.strokeStyle = theme.panel;
    context.lineWidth = 2;
    context.stroke();
  }
  context.restore();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Theme} theme
 * @param {Line[]} marks
 * @param {(tick: number) => number} xOf
 */
function drawMarks(context, theme, marks, xOf) {
  /** @type {Map<string | undefined, number>} */
  const counts = new Map();
  for (const { mark } of marks) counts.set(mark, (counts.get(mark) ?? 0) + 1);
  const isPin = (/** @type {Line} */ mark) => mark.private || (counts.get(mark.mark) ?? 0) <= RARE_MARKS_MAX;
  context.fillStyle = theme.muted;
  for (const mark of marks)
    if (!isPin(mark)) context.fillRect(Math.round(xOf(mark.tick)) - 1, MARKS_HEIGHT - 7, 1.5, 5);
  context.lineWidth = 1.5;
  context.lineJoin = "round";
  for (const mark of marks.filter(isPin)) {
    const x = xOf(mark.tick);
    context.beginPath();
    context.arc(x, 5, 3.25, Math.PI * 0.85, Math.PI * 0.15);
    context.lineTo(x, MARKS_HEIGHT - 2);
    context.closePath();
    context.fillStyle = mark.private ? theme.panel : theme.text;
    context.strokeStyle = mark.private ? theme.staff : theme.text;
    context.fill();
    context.stroke();
  }
}
