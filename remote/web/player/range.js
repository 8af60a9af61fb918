import { button, changeDetector, element, iconButton, setText } from "./dom.js";
import { listenForGestures } from "./gestures.js";
import { clamp } from "./numbers.js";
import { matchTime, rangeText } from "./text.js";

/** @import { Session } from "./session.js" */
/** @typedef {"from" | "to"} End */

/** A click on the empty strip selects this long a stretch around it, for those who cannot drag. */
const CLICK_SECONDS = 10;

/** The strip under the timeline on which a range is dragged, and its ends are moved. */
export class RangeStrip {
  #session;
  #hint = element("span", { class: "tr-hint" }, "Drag here or across a graph for a case’s range");
  #text = element("span");
  #loop;
  #tools;
  #handles;
  #changed = changeDetector();

  /**
   * @param {Session} session
   * @param {Node[]} actions
   */
  constructor(session, actions) {
    this.#session = session;
    this.#handles = { from: this.#handle("from", "Start of the range"), to: this.#handle("to", "End of the range") };
    const strip = element("div", { class: "tr-strip" }, this.#hint, this.#handles.from, this.#handles.to);
    const toggleLoop = () => session.setRange(session.range, session.playback.loop === null);
    this.#loop = button({ title: "Play the range over and over" }, toggleLoop, "Repeat");
    const clear = iconButton("close", "Clear the range", "X", () => session.setRange(null));
    this.#tools = element("div", { class: "tr-range-tools" }, this.#text, ...actions, this.#loop, clear);
    this.element = element("div", { class: "tr-range" }, strip, this.#tools);

    const tickAt = (/** @type {number} */ x) => session.axis.tickAt(x / strip.clientWidth);
    /** @type {{moved: number, fixed: number} | null} The ends at the press, if it was on a handle. */
    let grabbed = null;
    listenForGestures(strip, {
      press: ({ target }) => {
        const { range } = session;
        grabbed = null;
        if (range && target === this.#handles.from) grabbed = { moved: range.from, fixed: range.to };
        if (range && target === this.#handles.to) grabbed = { moved: range.to, fixed: range.from };
      },
      drag: (at, _, start) => {
        const ticks = ((at.x - start.x) / strip.clientWidth) * session.axis.span;
        session.setRange({
          from: grabbed?.fixed ?? tickAt(start.x),
          to: grabbed ? grabbed.moved + ticks : tickAt(at.x),
        });
      },
      click: (at) => {
        const half = (CLICK_SECONDS / 2) * session.match.rate;
        if (!session.range) session.setRange({ from: tickAt(at.x) - half, to: tickAt(at.x) + half });
      },
    });
  }

  render() {
    const { range, axis, match, playback, selectable } = this.#session;
    if (!this.#changed(range, playback.loop, axis.from, axis.span)) return;
    this.element.hidden = !selectable && !range;
    this.#hint.hidden = range !== null;
    for (const part of [this.#tools, this.#handles.from, this.#handles.to]) part.hidden = range === null;
    if (!range) return;
    for (const end of /** @type {End[]} */ (["from", "to"])) {
      const handle = this.#handles[end];
      handle.style.setProperty("--at", String(clamp(axis.shareOf(range[end]), 0, 1)));
      handle.ariaValueMin = String(end === "to" ? range.from : 0);
      handle.ariaValueMax = String(end === "from" ? range.to : match.lastTick);
      handle.ariaValueNow = String(range[end]);
      handle.ariaValueText = matchTime(range[end], match.rate, 1);
    }
    setText(this.#text, rangeText(range, match.rate));
    this.#loop.ariaPressed = String(playback.loop !== null);
    // The tools sit on whichever side of the range has more room.
    this.#tools.classList.toggle("tr-before", axis.shareOf((range.from + range.to) / 2) > 0.5);
  }

  /**
   * @param {End} end
   * @param {string} label
   */
  #handle(end, label) {
    const handle = element("div", { class: `tr-handle tr-${end}`, role: "slider", tabindex: 0, "aria-label": label });
    handle.addEventListener("keydown", (event) => {
      const { range, match } = this.#session;
      const step = event.shiftKey ? 1 : Math.max(1, Math.round(match.rate));
      const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10 };
      const count = { ...steps, Home: -Infinity, End: Infinity }[event.key];
      if (!range || count === undefined) return;
      event.preventDefault();
      const tick = range[end] + count * step;
      this.#session.setRange({
        ...range,
        [end]: end === "from" ? Math.min(tick, range.to) : Math.max(tick, range.from),
      });
    });
    return handle;
  }
}
