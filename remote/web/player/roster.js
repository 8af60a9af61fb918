import { arrowNavigation, button, changeDetector, element, playerText, setChildren, setText } from "./dom.js";
import { median } from "./numbers.js";
import { formatNumber, harmless } from "./text.js";

/** @import { Session } from "./session.js" */
/** @typedef {"speed" | "turn"} Measure */

/**
 * @typedef {object} Entry
 * @property {string} id
 * @property {string} name
 * @property {string | null} team
 * @property {boolean} present Whether they are in the match at the playhead.
 * @property {Record<Measure, number | null>} top
 * @property {Record<Measure, number>} times Their top, as a multiple of the typical player's. It is 0 for the public.
 */

const MEASURES = /** @type {const} */ (["speed", "turn"]);
const WORDS = { speed: "top speed", turn: "top turn rate" };
/** Honest players share a game's speed limit, but differ widely in how fast they flick the mouse. */
const OUTLIER_TIMES = { speed: 1.5, turn: 2.5 };
const ROWS_MAX = 200;
const NAMES = new Intl.Collator("en", { numeric: true });

/** The players, with each one's top speed and turn rate. For staff, those that stand out come first. */
export class Roster {
  /** @type {string[]} The ids of the players who are present, in the order shown. */
  ids = [];
  /** Whether any number is flagged as standing out. */
  showsFlags = false;
  #session;
  #count = element("span", { class: "muted" });
  #list = element("ul");
  #note = element("p", { class: "tr-note" });
  #sorters;
  /** @type {Measure | null} */
  #sortBy = null;
  /** @type {Map<string, {item: HTMLElement, choose: HTMLElement, health: HTMLElement, drawn: string}>} */
  #rows = new Map();
  #setTabStop = arrowNavigation(this.#list);
  #detect = { rows: changeDetector(), followed: changeDetector() };

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    this.#sorters = MEASURES.map((measure) => {
      const sort = () => {
        this.#sortBy = this.#sortBy === measure ? null : measure;
        session.redraw();
      };
      return button({ class: "tr-sort", title: `Sort by ${WORDS[measure]}` }, sort, `Top ${measure}`);
    });
    const header = element("header", {}, element("h2", {}, "Players ", this.#count), ...this.#sorters);
    const scroller = element("div", { class: "tr-scroll" }, this.#list, this.#note);
    this.element = element("section", { class: "tr-roster", "aria-label": "Players" }, header, scroller);
  }

  render() {
    const { match, attendance, nearby, things, players, followed } = this.#session;
    // While a moment loads, the list stays as it was.
    if (!nearby && this.#rows.size > 0) return;
    const onMap = things.filter((thing) => thing.kind === null);
    const cast = JSON.stringify(onMap.map(({ id, team }) => [id, team]).sort());
    if (
      this.#detect.rows(attendance.players, cast, players, match.timeline, followed, this.#sortBy, this.#hasNumbers)
    ) {
      this.#renderRows(this.#entries(attendance.players, onMap));
    }
    const healths = new Map(onMap.map(({ id, health }) => [id, health]));
    for (const [id, row] of this.#rows) {
      const health = healths.get(id) ?? NaN;
      setText(row.health, Number.isNaN(health) ? "" : formatNumber(health));
    }
  }

  get #hasNumbers() {
    return this.#session.hasPositions && this.#session.knowsPositions;
  }

  /**
   * @param {import("./source.js").Player[]} roster
   * @param {import("./scene.js").Thing[]} onMap
   * @returns {Entry[]}
   */
  #entries(roster, onMap) {
    const listed = new Map(this.#session.match.timeline?.players.map((player) => [player.id, player]));
    const present = new Set(roster.map(({ id }) => id));
    const teams = new Map(onMap.map(({ id, team }) => [id, team]));
    /** @type {(field: "top_speed" | "top_turn") => number} */
    const typical = (field) => median([...listed.values()].flatMap((player) => player[field] || [])) ?? Infinity;
    // Honest players stand out too, and the public would take a flag for an accusation.
    const usual = this.#session.match.overview?.staff
      ? { speed: typical("top_speed"), turn: typical("top_turn") }
      : { speed: Infinity, turn: Infinity };
    return this.#session.players.map(({ id }) => {
      const top = { speed: listed.get(id)?.top_speed ?? null, turn: listed.get(id)?.top_turn ?? null };
      return {
        id,
        name: this.#session.nameOf(id),
        team: teams.get(id) ?? listed.get(id)?.team ?? null,
        present: present.has(id) || teams.has(id),
        top,
        times: { speed: (top.speed ?? 0) / usual.speed, turn: (top.turn ?? 0) / usual.turn },
      };
    });
  }

  /** @param {Entry[]} entries */
  #renderRows(entries) {
    const { followed, match } = this.#session;
    const sortBy = this.#sortBy;
    const rank = (/** @type {Entry} */ entry) =>
      MEASURES.some((each) => standsOut(entry, each)) ? 0 : entry.present ? 1 : 2;
    entries.sort((a, b) => {
      const first = sortBy ? (b.top[sortBy] ?? -1) - (a.top[sortBy] ?? -1) : rank(a) - rank(b);
      return first || NAMES.compare(a.team ?? "", b.team ?? "") || NAMES.compare(a.name, b.name);
    });
    const shown = entries.filter((entry, at) => at < ROWS_MAX || entry.id === followed);
    this.showsFlags = shown.some((entry) => rank(entry) === 0);
    this.ids = entries.filter((entry) => entry.present).map((entry) => entry.id);
    this.#rows = new Map(shown.map((entry) => [entry.id, this.#row(entry)]));
    setChildren(
      this.#list,
      [...this.#rows.values()].map((row) => row.item),
    );
    const chosen = followed === null ? undefined : this.#rows.get(followed);
    this.#setTabStop(chosen?.choose);
    if (this.#detect.followed(chosen?.item, match.timeline === null) && chosen) scrollTo(chosen.item);

    setText(this.#count, entries.length > 0 ? String(this.ids.length) : "");
    const none = match.survey?.settled ? "This match names no players." : "";
    const more = entries.length > shown.length ? `${entries.length - shown.length} more are not listed.` : "";
    setText(this.#note, entries.length === 0 ? none : more);
    for (const [at, sorter] of this.#sorters.entries()) {
      sorter.hidden = !this.#hasNumbers;
      sorter.ariaPressed = String(sortBy === MEASURES[at]);
    }
  }

  /** @param {Entry} entry */
  #row(entry) {
    const session = this.#session;
    let row = this.#rows.get(entry.id);
    if (!row) {
      const choose = button({ tabindex: -1 }, () => session.follow(session.followed === entry.id ? null : entry.id));
      row = {
        item: element("li", {}, choose),
        choose,
        health: element("span", { class: "tr-health", title: "Health" }),
        drawn: "",
      };
    }
    row.choose.ariaPressed = String(entry.id === session.followed);
    const slot = session.slotOf(entry);
    const drawn = JSON.stringify([entry, slot, this.#hasNumbers]);
    if (row.drawn === drawn) return row;
    row.drawn = drawn;
    row.choose.classList.toggle("tr-absent", !entry.present);
    row.choose.title = `Player ${harmless(entry.id)}${entry.present ? "" : ", not in the match at this moment"}`;
    const dot = element("span", { class: "tr-dot" });
    dot.style.color = `var(--team-${slot})`;
    const team = playerText(entry.team ?? "", { class: "tr-team" });
    row.choose.replaceChildren(dot, playerText(entry.name, { class: "tr-name" }), team, row.health);
    if (this.#hasNumbers) row.choose.append(...MEASURES.map((measure) => topCell(entry, measure)));
    return row;
  }
}

/** @type {(entry: Entry, measure: Measure) => boolean} */
const standsOut = (entry, measure) => entry.times[measure] >= OUTLIER_TIMES[measure];

/**
 * @param {Entry} entry
 * @param {Measure} measure
 */
function topCell(entry, measure) {
  const value = entry.top[measure];
  const label = element("span", { class: "visually-hidden" }, `${WORDS[measure]} `);
  const cell = element("span", { class: "tr-most" }, label, value === null ? "–" : formatNumber(value));
  if (standsOut(entry, measure)) {
    cell.classList.add("tr-outlier");
    const comparison = `${entry.times[measure].toFixed(1)} times the typical player’s ${WORDS[measure]}`;
    cell.title = `${comparison}. This is only a number to look into: honest play can cause it too.`;
    cell.append(element("span", { class: "visually-hidden" }, `, ${cell.title}`));
  }
  return cell;
}

/**
 * Scrolls the list, but not the page, as little as it takes to show `item`.
 * @param {HTMLElement} item
 */
function scrollTo(item) {
  const scroller = item.closest(".tr-scroll");
  if (!scroller) return;
  const least = item.offsetTop + item.offsetHeight - scroller.clientHeight;
  scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, least), item.offsetTop);
}
