import { button, changeDetector, element, playerText, setText } from "./dom.js";
import { peaks, roundUp } from "./numbers.js";
import { Surface } from "./surface.js";
import { formatNumber, isolated, matchTime } from "./text.js";

/** @import { Session } from "./session.js" */
/** @typedef {"own" | "median" | "top"} Which */

const MEASURES = { speed: { title: "Speed", unit: "units/s" }, turn: { title: "Turn rate", unit: "°/s" } };
const SERIES = /** @type {const} */ (["own", "median", "top"]);
/** Close steps, so that the highest peak always reaches most of the way up. */
const AXIS_STEPS = [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8];

/** The followed player's speed or turn rate over the match, beside the median and the highest of the others'. */
export class Graph {
  #session;
  #measure;
  #surface;
  #axisTop = element("span");
  #labels = { own: element("span"), median: element("span"), top: element("span") };
  #values = { own: element("b"), median: element("b"), top: element("b") };
  #jumps = element("span", { class: "tr-key tr-jump", title: "Teleports and respawns do not count as speed" }, "jump");
  #peak;
  #peakTick = 0;
  /** @type {Partial<Record<Which, Float64Array>>} The highest value in each column of pixels. */
  #columns = {};
  #changed = changeDetector();

  /**
   * @param {Session} session
   * @param {keyof typeof MEASURES} measure
   */
  constructor(session, measure) {
    this.#session = session;
    this.#measure = measure;
    this.#surface = new Surface(session.redraw);
    const { title, unit } = MEASURES[measure];
    const keys = SERIES.map((which) =>
      element("span", { class: `tr-key tr-${which}` }, this.#labels[which], this.#values[which]),
    );
    this.#peak = button({ class: "tr-peak", title: "Go to the peak" }, () => session.playback.seek(this.#peakTick));
    const heading = element("span", { class: "tr-title" }, element("b", {}, title), ` ${unit}`);
    this.plot = element("div", { class: "tr-plot" }, this.#surface.canvas);
    this.element = element(
      "div",
      { class: `tr-graph tr-${measure}`, role: "group", "aria-label": title },
      element("div", { class: "tr-legend" }, heading, ...keys, this.#jumps, this.#peak),
      element("div", { class: "tr-axis", "aria-hidden": true }, this.#axisTop, element("span", {}, "0")),
      this.plot,
    );
  }

  /** @param {number} share Where along the axis the legend reads its values. */
  render(share) {
    const { match, axis, theme, followed, hasPositions } = this.#session;
    const motion = match.survey?.motion;
    const name = followed === null ? null : this.#session.nameOf(followed);
    this.element.hidden = !hasPositions;
    if (
      this.#changed(motion, followed, name, axis.from, axis.span, theme, this.#surface.version, match.survey?.settled)
    ) {
      this.#redraw(name);
    }
    for (const which of SERIES) {
      const columns = this.#columns[which];
      const value = columns?.[Math.min(Math.floor(share * columns.length), columns.length - 1)] ?? NaN;
      setText(this.#values[which], Number.isNaN(value) ? "–" : formatNumber(value));
    }
  }

  /** @param {string | null} name */
  #redraw(name) {
    const { match, axis, followed } = this.#session;
    const motion = match.survey?.motion;
    const current = motion?.player === followed;
    this.element.classList.toggle("tr-nobody", name === null);
    this.element.ariaBusy = String(!current);
    this.#labels.own.replaceChildren(playerText(name ?? ""));
    setText(this.#labels.median, name === null ? "median" : "others’ median");
    setText(this.#labels.top, name === null ? "top" : "others’ top");
    this.#jumps.hidden = !(current && this.#measure === "speed" && motion?.jumps.length);
    this.#peak.hidden = true;
    this.#columns = {};
    this.plot.dataset.note = motion ? "" : "Loading…";
    if (this.#surface.width === 0) return;
    const context = this.#surface.begin();
    if (!motion) return;

    const series = motion[this.#measure];
    const count = Math.ceil(this.#surface.width);
    for (const which of SERIES) {
      // Until the new player's numbers arrive, the line of the one before must not go under their name.
      if (which !== "own" || current) this.#columns[which] = peaks(series[which], motion.bucket_ticks, axis, count);
    }
    const highest = Math.max(...Object.values(this.#columns).map((columns) => columns[indexOfHighest(columns)] ?? -1));
    const ceiling = roundUp(highest > 0 ? highest : 1, AXIS_STEPS);
    setText(this.#axisTop, highest < 0 ? "" : formatNumber(ceiling));
    if (highest < 0 && match.survey?.settled) this.plot.dataset.note = "Nothing was recorded for this graph.";
    this.#draw(context, ceiling, this.#jumps.hidden ? [] : motion.jumps);

    const subject = series[name === null ? "top" : "own"];
    const bucket = indexOfHighest(subject);
    if (!current || bucket < 0) return;
    this.#peakTick = bucket * motion.bucket_ticks;
    const text = `Peak ${formatNumber(subject[bucket] ?? 0)} at ${matchTime(this.#peakTick, match.rate)}`;
    this.#peak.hidden = false;
    this.#peak.textContent = text;
    this.#peak.ariaLabel = `${text}, ${MEASURES[this.#measure].title.toLowerCase()} of ${name === null ? "anyone" : isolated(name)}`;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} ceiling
   * @param {number[]} jumps
   */
  #draw(context, ceiling, jumps) {
    const { theme, axis, followed } = this.#session;
    const { width, height } = this.#surface;
    const yOf = (/** @type {number} */ value) => height - 1 - (value / ceiling) * (height - 2);
    context.fillStyle = theme.line;
    for (const share of [0, 0.5, 1]) {
      context.globalAlpha = share === 0 ? 1 : 0.5;
      context.fillRect(0, Math.floor(yOf(ceiling * share)), width, 1);
    }
    /** @type {(which: Which, colour: string, fill: number, stroke: number, lineWidth: number) => void} */
    const plot = (which, colour, fill, stroke, lineWidth) => {
      const { line, area } = trace(this.#columns[which] ?? [], yOf);
      context.fillStyle = context.strokeStyle = colour;
      context.lineWidth = lineWidth;
      context.lineJoin = context.lineCap = "round";
      context.globalAlpha = fill;
      context.fill(area);
      context.globalAlpha = stroke;
      context.stroke(line);
    };
    if (followed === null) plot("top", theme.accent, 0.16, 1, 1.25);
    else plot("top", theme.muted, 0.22, 0.3, 1);
    plot("median", theme.muted, 0, 1, 1);
    plot("own", theme.accent, 0.12, 1, 1.75);

    context.fillStyle = theme.warn;
    for (const tick of jumps) {
      const x = axis.shareOf(tick) * width;
      context.beginPath();
      context.moveTo(x - 3.5, 0);
      context.lineTo(x + 3.5, 0);
      context.lineTo(x, 6);
      context.fill();
    }
  }
}

/**
 * The line through the columns' values, which breaks where there is none, and the area under it.
 * @param {ArrayLike<number>} columns
 * @param {(value: number) => number} yOf
 */
function trace(columns, yOf) {
  const line = new Path2D();
  const area = new Path2D();
  for (let x = 0; x < columns.length; x++) {
    const value = columns[x];
    if (Number.isNaN(value)) continue;
    const first = !(columns[x - 1] >= 0);
    const start = x;
    while (columns[x + 1] === value) x++;
    const last = !(columns[x + 1] >= 0);
    if (first) {
      line.moveTo(start, yOf(value));
      area.moveTo(start, yOf(0));
    }
    for (const at of [first ? start : start + 0.5, last ? x + 1 : x + 0.5]) {
      line.lineTo(at, yOf(value));
      area.lineTo(at, yOf(value));
    }
    if (last) area.lineTo(x + 1, yOf(0));
  }
  return { line, area };
}

/**
 * The index of the first of the highest values, or -1 if there is no value.
 * @param {ArrayLike<number | null>} values
 */
function indexOfHighest(values) {
  let best = -1;
  for (let at = 0; at < values.length; at++) if ((values[at] ?? NaN) > (values[best] ?? -1)) best = at;
  return best;
}
