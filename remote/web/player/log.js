import { arrowNavigation, button, changeDetector, element, playerText, setChildren, setText } from "./dom.js";
import { Lines } from "./lines.js";
import { clamp } from "./numbers.js";
import { Switches } from "./switches.js";
import { formatNumber, harmless, matchTime, NAME_LENGTH_MAX, shortened, shownName, withoutSubject } from "./text.js";

/** @import { Session } from "./session.js" */
/** @import { Line } from "./source.js" */

/** The page holds this many lines, however long the log is. */
const ROWS = 150;
/** The rows are replaced this many at a time. */
const ROWS_STEP = 25;
const REFRESHES_PER_SECOND = 8;

/** Chat, events and marks. The list follows the playhead until the viewer scrolls it. */
export class Log {
  /** Whether any row is one that the public may not see. */
  showsPrivate = false;
  #session;
  #lines = new Lines();
  #switches;
  #search = element("input", { type: "search", placeholder: "Search the log", "aria-label": "Search the log" });
  #list = element("ol");
  #note = element("p", { class: "tr-note" });
  #earlier = button({ class: "tr-page" }, () => this.#turnPage(-1), "Earlier lines");
  #later = button({ class: "tr-page" }, () => this.#turnPage(1), "Later lines");
  #resume = button({ class: "tr-resume primary", hidden: "" }, () => this.#follow(), "Back to the playhead");
  #scroller = element("div", { class: "tr-scroll" }, this.#earlier, this.#list, this.#later, this.#note);
  /** @type {Map<Line, HTMLElement>} */
  #rows = new Map();
  #first = 0;
  #following = true;
  /** Where we last scrolled to. Any other place is the viewer's doing. */
  #scrolledTo = 0;
  #setTabStop = arrowNavigation(this.#list);
  #changed = changeDetector();
  #height = 0;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    this.#switches = new Switches(session);
    const header = element("header", {}, element("h2", {}, "Log"), this.#search);
    const parts = [header, this.#switches.element, this.#scroller, this.#resume];
    this.element = element("section", { class: "tr-log", "aria-label": "Log" }, ...parts);
    this.#search.addEventListener("input", () => {
      session.filter.search(this.#search.value);
      this.#follow();
    });
    this.#scroller.addEventListener("scroll", () => {
      // A list that changes size is scrolled by the browser.
      if (this.#scroller.clientHeight !== this.#height || Math.abs(this.#scroller.scrollTop - this.#scrolledTo) < 4)
        return;
      this.#following = false;
      session.redraw();
    });
    new ResizeObserver(() => {
      this.#height = this.#scroller.clientHeight;
      session.redraw();
    }).observe(this.#scroller);
  }

  focusSearch() {
    this.#search.focus();
    this.#search.select();
  }

  render() {
    const { match, playback, filter } = this.#session;
    this.#switches.render();
    this.#lines.update(this.#session);
    const { all } = this.#lines;
    // A busy channel has new lines on every frame, which nobody can read.
    const grain = playback.playing ? Math.ceil((match.rate * playback.speed) / REFRESHES_PER_SECOND) : 1;
    const passed = this.#lines.countTo(playback.tick - (playback.tick % grain));
    if (this.#following) this.#first = Math.floor(passed / ROWS_STEP) * ROWS_STEP - ROWS / 2;
    this.#first = clamp(this.#first, 0, all.length - ROWS);
    const unreleased = match.unreleased?.from ?? Infinity;
    const settled = match.survey?.settled;
    if (!this.#changed(all, passed, this.#first, this.#following, this.#height, unreleased, settled)) return;

    const shown = all.slice(this.#first, this.#first + ROWS);
    this.#rows = new Map(shown.map((line) => [line, this.#row(line)]));
    const rows = [...this.#rows.values()];
    setChildren(this.#list, rows);
    const current = passed - 1 - this.#first;
    for (const [at, row] of rows.entries()) {
      row.classList.toggle("tr-current", at === current);
      row.classList.toggle("tr-coming", at > current);
      row.classList.toggle("tr-delayed", shown[at].tick >= unreleased);
    }
    this.showsPrivate = shown.some((line) => line.private);
    this.#earlier.hidden = this.#first === 0;
    this.#later.hidden = this.#first + ROWS >= all.length;
    this.#resume.hidden = this.#following;
    setText(this.#note, settled ? noteOn(this.#lines, filter) : all.length === 0 ? "Loading…" : "");

    const anchor = rows[clamp(current, 0, rows.length - 1)];
    this.#setTabStop(anchor?.querySelector("button"));
    if (!this.#following) return;
    this.#scroller.scrollTop = anchor ? anchor.offsetTop + anchor.offsetHeight - this.#height * 0.7 : 0;
    this.#scrolledTo = this.#scroller.scrollTop;
  }

  #follow() {
    this.#following = true;
    this.#session.redraw();
  }

  /** @param {1 | -1} direction */
  #turnPage(direction) {
    const edge = [...this.#rows.values()].at(direction > 0 ? -1 : 0);
    const before = edge?.offsetTop ?? 0;
    this.#following = false;
    this.#first += direction * (ROWS - ROWS_STEP);
    this.render();
    this.#scroller.scrollTop += (edge?.offsetTop ?? 0) - before;
    edge?.querySelector("button")?.focus({ preventScroll: true });
  }

  /** @param {Line} line */
  #row(line) {
    const { match, playback } = this.#session;
    const subject = this.#session.subjectOf(line);
    const kept = this.#rows.get(line);
    // A name may become known after the row was made.
    if (kept?.dataset.subject === (subject ?? "")) return kept;
    const body = element("span");
    if (line.private) body.append(element("span", { class: "tr-staff" }, "staff"), " ");
    // A label says where each line is from, so that no player's words can pass for the server's.
    if (line.kind === "mark") {
      body.append(element("span", { class: "tr-pin", role: "img", "aria-label": "Mark" }), " ");
    } else if (line.kind !== "chat") {
      body.append(playerText(line.channel, { class: "tr-source" }), " ");
    } else if (line.name === null) {
      body.append(element("span", { class: "tr-source" }, "server"), " ");
    } else {
      body.append(nameIn(line, subject), ": ");
    }
    if (line.kind === "mark" && subject !== null)
      body.append(playerText(withoutSubject(line)), " (", nameIn(line, subject), ")");
    else body.append(playerText(line.text));
    const time = element("span", { class: "tr-when" }, matchTime(line.tick, match.rate));
    const seek = button({ tabindex: -1 }, () => playback.seek(line.tick), time, " ", body);
    return element("li", { class: `tr-line-${line.kind}`, "data-subject": subject ?? "" }, seek);
  }
}

/**
 * The name of a line's player, with their id as its title.
 * @param {Line} line
 * @param {string | null} subject Their name, if the line lacks it.
 */
function nameIn(line, subject) {
  const name = playerText(shortened(shownName(subject ?? line.name, line.player), NAME_LENGTH_MAX), {
    class: "tr-name",
  });
  if (line.player !== null) name.title = `Player ${harmless(line.player)}`;
  return name;
}

/**
 * @param {Lines} lines
 * @param {import("./filter.js").Filter} filter
 */
function noteOn({ all, partial }, filter) {
  const notes = [];
  if (filter.searching)
    notes.push(`${all.length === 1 ? "1 line matches" : `${formatNumber(all.length)} lines match`}.`);
  else if (all.length === 0) notes.push(filter.switches.length > 0 ? "Nothing to list." : "No chat or events.");
  if (partial) notes.push("Binary and very busy channels are listed only near the playhead.");
  return notes.join(" ");
}
