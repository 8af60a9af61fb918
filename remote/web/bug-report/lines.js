import { arrowNavigation, button, changeDetector, element, playerText, setChildren } from "../player/dom.js";
import { clamp } from "../player/numbers.js";
import { countLeading } from "../player/sorted.js";
import { matchTime } from "../player/text.js";
import { unheardText } from "./source.js";

/** @import { Session } from "../player/session.js" */
/** @import { Beside, ClientLine } from "./source.js" */

/** The page holds this many lines around the playhead, and replaces them this many at a time. */
const ROWS = 120;
const ROWS_STEP = 20;
/** @type {[ClientLine["kind"], string][]} The kinds that can be switched off. */
const SWITCHES = [
  ["input", "Inputs"],
  ["log", "Log"],
  ["other", "The game's own"],
];

/** The client's marks, inputs and log. The list follows the playhead, and a click on a line goes to its moment. */
export class ClientLines {
  #session;
  #all;
  /** The lines whose kinds are on. */
  #lines;
  /** @type {Set<ClientLine["kind"]>} */
  #off = new Set();
  #list = element("ol", { "aria-label": "The client's lines" });
  #earlier = button({ class: "tr-page" }, () => this.#turnPage(-1), "Earlier lines");
  #later = button({ class: "tr-page" }, () => this.#turnPage(1), "Later lines");
  #none = element("p", { class: "tr-note" }, "No lines to show.");
  #scroller = element("div", { class: "tr-scroll" }, this.#earlier, this.#list, this.#later, this.#none);
  /** @type {Map<ClientLine, HTMLElement>} */
  #rows = new Map();
  #first = 0;
  /** @type {number | null} The tick at which the viewer turned a page or clicked. The list stays until it changes. */
  #heldAt = null;
  #height = 0;
  #setTabStop = arrowNavigation(this.#list);
  #changed = changeDetector();

  /**
   * @param {Session} session
   * @param {Beside} beside
   */
  constructor(session, { lines }) {
    this.#session = session;
    this.#all = this.#lines = lines;
    const present = SWITCHES.filter(([kind]) => lines.some((line) => line.kind === kind));
    const switches = present.map(([kind, label]) => this.#switch(kind, label));
    const group = { class: "tr-switches", role: "group", "aria-label": "Kinds of the client's lines" };
    this.element = element("div", { class: "client-lines" }, element("div", group, ...switches), this.#scroller);
    new ResizeObserver(() => {
      this.#height = this.#scroller.clientHeight;
      session.redraw();
    }).observe(this.#scroller);
  }

  render() {
    const { tick } = this.#session.playback;
    const lines = this.#lines;
    const passed = countLeading(lines, (line) => line.tick <= tick);
    if (tick !== this.#heldAt) this.#heldAt = null;
    if (this.#heldAt === null) this.#first = Math.floor(passed / ROWS_STEP) * ROWS_STEP - ROWS / 2;
    this.#first = clamp(this.#first, 0, Math.max(lines.length - ROWS, 0));
    if (!this.#changed(lines, passed, this.#first, this.#height)) return;

    const shown = lines.slice(this.#first, this.#first + ROWS);
    this.#rows = new Map(shown.map((line) => [line, this.#rows.get(line) ?? this.#row(line)]));
    const rows = [...this.#rows.values()];
    setChildren(this.#list, rows);
    const current = passed - 1 - this.#first;
    for (const [at, row] of rows.entries()) {
      row.classList.toggle("client-current", at === current);
      row.classList.toggle("tr-coming", at > current);
    }
    this.#earlier.hidden = this.#first === 0;
    this.#later.hidden = this.#first + ROWS >= lines.length;
    this.#none.hidden = lines.length > 0;
    const anchor = rows[clamp(current, 0, rows.length - 1)];
    this.#setTabStop(anchor?.querySelector("button"));
    if (anchor && this.#heldAt === null)
      this.#scroller.scrollTop = anchor.offsetTop + anchor.offsetHeight - this.#height * 0.7;
  }

  /**
   * @param {ClientLine["kind"]} kind
   * @param {string} label
   */
  #switch(kind, label) {
    const toggle = () => {
      if (!this.#off.delete(kind)) this.#off.add(kind);
      made.ariaPressed = String(!this.#off.has(kind));
      this.#lines = this.#all.filter((line) => !this.#off.has(line.kind));
      this.#heldAt = null;
      this.#session.redraw();
    };
    const made = button({ "aria-pressed": true }, toggle, element("bdi", {}, label));
    return made;
  }

  /** @param {number} direction */
  #turnPage(direction) {
    const { playback } = this.#session;
    playback.pause();
    this.#heldAt = playback.tick;
    // Half of the rows stay, and the one that was beside the button keeps its place on the screen.
    const edge = [...this.#rows.values()].at(direction < 0 ? 0 : -1);
    const top = edge?.getBoundingClientRect().top ?? 0;
    this.#first += (direction * ROWS) / 2;
    this.render();
    this.#scroller.scrollTop += (edge?.getBoundingClientRect().top ?? 0) - top;
    edge?.querySelector("button")?.focus({ preventScroll: true });
  }

  /** @param {ClientLine} line */
  #row({ tick, unheard, kind, text }) {
    const { playback, match } = this.#session;
    const go = () => {
      playback.seek(tick);
      this.#heldAt = tick;
    };
    const when = element("span", { class: "tr-when" }, matchTime(tick, match.rate, 1));
    const what = element("span", {}, element("span", { class: "client-kind" }, kind), " ", playerText(text));
    if (unheard !== null) what.append(" ", element("span", { class: "client-unheard" }, unheardText(unheard)));
    return element("li", { class: `client-${kind}` }, button({ tabindex: -1 }, go, when, " ", what));
  }
}
