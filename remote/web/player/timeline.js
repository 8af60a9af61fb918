import { changeDetector, element, iconButton } from "./dom.js";
import { listenForGestures, pointIn, wheelFactor } from "./gestures.js";
import { Graph } from "./graph.js";
import { Lanes } from "./lanes.js";
import { clamp } from "./numbers.js";
import { RangeStrip } from "./range.js";
import { MARKS_HEIGHT, Ruler } from "./ruler.js";
import { HOLES, holeText } from "./status.js";
import { markText, matchTime, wallTime } from "./text.js";

/** @import { Point } from "./camera.js" */
/** @import { Commands } from "./commands.js" */
/** @import { Session } from "./session.js" */

const TOOLTIP_MARKS_MAX = 4;

/** All that shares the time axis: the slider, the range, the graphs or lanes, and the playhead across them. */
export class Timeline {
  #session;
  #ruler;
  #range;
  #graphs;
  #lanes;
  #zoomOut;
  #playhead = element("div", { class: "tr-playhead" });
  #selection = element("div", { class: "tr-selection" });
  #delay = element("div", { class: "tr-delay" }, element("span", {}, "not public yet"));
  #cursor = element("div", { class: "tr-cursor" });
  #tooltip = element("div", { class: "tr-tooltip" });
  /** @type {{x: number, onMarks: boolean} | null} */
  #hover = null;
  #hoverChanged = changeDetector();

  /**
   * @param {Session} session
   * @param {Commands} commands
   * @param {Node[]} rangeActions
   */
  constructor(session, commands, rangeActions) {
    this.#session = session;
    this.#ruler = new Ruler(session);
    this.#range = new RangeStrip(session, rangeActions);
    this.#graphs = [new Graph(session, "speed"), new Graph(session, "turn")];
    this.#lanes = new Lanes(session);
    this.#zoomOut = iconButton("minus", "Zoom the timeline out", "Shift Z", commands.zoomTimelineOut);
    const zoomIn = iconButton("plus", "Zoom the timeline in", "Z", commands.zoomTimelineIn);
    const overlay = [this.#delay, this.#selection, this.#cursor, this.#playhead, this.#tooltip];
    this.element = element(
      "div",
      { class: "tr-timeline" },
      element("div", { class: "tr-zoom" }, this.#zoomOut, zoomIn),
      this.#ruler.element,
      this.#range.element,
      ...this.#graphs.map((graph) => graph.element),
      this.#lanes.element,
      element("div", { class: "tr-overlay", "aria-hidden": true }, ...overlay),
    );
    for (const target of [this.#ruler.element, this.#lanes.plot, ...this.#graphs.map((graph) => graph.plot)]) {
      this.#listen(target);
    }
  }

  render() {
    const { match, playback, axis, range } = this.#session;
    const share = axis.shareOf(playback.position);
    this.#ruler.render();
    this.#range.render();
    this.#lanes.render();
    for (const graph of this.#graphs) graph.render(this.#hover ? this.#hover.x / this.#width : share);
    this.#zoomOut.ariaDisabled = String(!axis.zoomed);
    this.#playhead.hidden = share < -0.01 || share > 1.01;
    this.#playhead.style.setProperty("--at", String(share));
    this.#placeBand(this.#selection, range);
    this.#placeBand(this.#delay, match.unreleased);
    if (this.#hoverChanged(this.#hover, axis.from, axis.span)) this.#renderTooltip();
  }

  get #width() {
    return this.#ruler.element.clientWidth;
  }

  /**
   * @param {HTMLElement} band
   * @param {import("./source.js").Ticks | null} ticks
   */
  #placeBand(band, ticks) {
    const [from, to] = ticks ? [ticks.from, ticks.to].map((tick) => this.#session.axis.shareOf(tick)) : [-1, -1];
    band.hidden = to < 0 || from > 1;
    band.style.left = `${clamp(from, 0, 1) * 100}%`;
    band.style.right = `${(1 - clamp(to, 0, 1)) * 100}%`;
  }

  /** @param {HTMLElement} target */
  #listen(target) {
    const session = this.#session;
    const { axis, playback } = session;
    const isRuler = target === this.#ruler.element;
    const onMarks = (/** @type {Point} */ at) => isRuler && at.y < MARKS_HEIGHT;
    const tickAt = (/** @type {Point} */ at) => axis.tickAt(at.x / this.#width);
    let selecting = false;
    listenForGestures(target, {
      press: (event) => (selecting = session.selectable && (!isRuler || event.shiftKey)),
      click: (at) => playback.seek((onMarks(at) ? this.#ruler.marksAt(at.x)[0]?.tick : undefined) ?? tickAt(at)),
      drag: (at, _, start) =>
        selecting ? session.setRange({ from: tickAt(start), to: tickAt(at) }) : playback.seek(tickAt(at)),
    });
    target.addEventListener("pointermove", (event) => {
      const at = pointIn(target, event);
      this.#hover = { x: clamp(at.x, 0, this.#width), onMarks: onMarks(at) };
      session.redraw();
    });
    target.addEventListener("pointerleave", () => {
      this.#hover = null;
      session.redraw();
    });
    // The plain wheel is left to scroll the page.
    target.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      axis.zoomBy(wheelFactor(event), tickAt(pointIn(target, event)));
      session.redraw();
    });
  }

  #renderTooltip() {
    const { match, axis } = this.#session;
    const hover = this.#hover;
    this.#cursor.hidden = this.#tooltip.hidden = !hover;
    if (!hover || !match.overview) return;
    const marks = hover.onMarks ? this.#ruler.marksAt(hover.x) : [];
    const tick = marks[0]?.tick ?? axis.tickAt(hover.x / this.#width);
    const notes = marks.slice(0, TOOLTIP_MARKS_MAX).map((mark) => markText(mark, this.#session.subjectOf(mark)));
    if (marks.length > notes.length) notes.push(`and ${marks.length - notes.length} more`);
    // A hole may be far narrower than the pixel that shows it.
    const slack = (2 * axis.span) / this.#width;
    const hole = match.holes.find(({ from, to }) => from - slack <= tick && tick <= to + slack);
    if (hole) notes.push(`${HOLES[hole.kind].name}: ${holeText(hole, match.rate)}`);
    if (tick > match.publicUntil) notes.push("This moment is hidden from the public.");

    const time = element("b", {}, matchTime(tick, match.rate, 1));
    const heading = element("div", {}, time, " ", element("span", {}, wallTime(match.overview, tick)));
    this.#tooltip.replaceChildren(heading, ...notes.map((note) => element("div", {}, note)));
    this.#cursor.style.setProperty("--at", String(axis.shareOf(tick)));
    const { offsetWidth } = this.#tooltip;
    this.#tooltip.style.left = `${Math.min(Math.max(hover.x - offsetWidth / 2, 0), this.#width - offsetWidth)}px`;
  }
}
