import { button, changeDetector, element, icon, playerText, setText } from "../player/dom.js";
import { countLeading } from "../player/sorted.js";
import { matchTime, rangeText } from "../player/text.js";
import { ask, sentence, unheardText } from "./source.js";

/** @import { Session } from "../player/session.js" */
/** @import { Beside } from "./source.js" */

/** No staff answer may be cached, so the pictures around the playhead are kept here. */
const KEPT_MAX = 16;
/** This many requests are under way at most, so that a drag across the timeline does not queue one for each picture. */
const LOADING_MAX = 3;

/** The client's screenshot at the playhead. A picture that has not loaded yet is never stood in for by another. */
export class Screen {
  #session;
  #beside;
  #url;
  #frame = element("div", { class: "client-frame" });
  #caption = element("span");
  #previous = this.#stepper("previous", "Previous screenshot", -1);
  #next = this.#stepper("next", "Next screenshot", 1);
  /** @type {Map<number, HTMLElement | null>} By number: the picture or why there is none, or null while it loads. */
  #pictures = new Map();
  /** @type {number | null} The one that was stepped to. While the server is silent, several share a tick. */
  #chosen = null;
  /** @type {Map<number, number>} By the tick of a report's mark, the number of the screenshot that was taken for it. */
  #ofReports;
  #changed = changeDetector();

  /**
   * @param {Session} session
   * @param {Beside} beside
   * @param {string} url The address of the screenshots, without their number.
   */
  constructor(session, beside, url) {
    this.#session = session;
    this.#beside = beside;
    this.#url = url;
    this.#ofReports = new Map(beside.report_shots.map((number) => [beside.shots[number].tick, number]));
    const caption = element("figcaption", {}, this.#caption, this.#previous, this.#next);
    this.element = element("figure", { class: "client-screen" }, this.#frame, caption);
  }

  render() {
    const { playback, match } = this.#session;
    const { shots } = this.#beside;
    if (this.#chosen !== null && shots[this.#chosen].tick !== playback.tick) this.#chosen = null;
    const number = this.#last;
    const shot = shots[number];
    const isFresh = shot !== undefined && playback.tick - shot.tick <= this.#beside.shot_life_ticks;
    if (isFresh) this.#load(number);
    if (isFresh || playback.playing) this.#load(number + 1);

    const shown = isFresh ? (this.#pictures.get(number) ?? "Loading…") : this.#whyNone();
    if (this.#changed(shown)) this.#frame.replaceChildren(typeof shown === "string" ? element("p", {}, shown) : shown);
    const parts = [];
    if (isFresh) {
      const age = ((playback.tick - shot.tick) / match.rate).toFixed(1);
      parts.push(`Screenshot ${number + 1} of ${shots.length}, ${age} s old`);
      if (shot.unheard !== null) parts.push(unheardText(shot.unheard));
    }
    setText(this.#caption, parts.join(" · "));
    this.#previous.ariaDisabled = String(!shots[this.#neighbour(-1)]);
    this.#next.ariaDisabled = String(!shots[this.#neighbour(1)]);
  }

  /** The number of the screenshot for the playhead, however old, or -1. `Beside::shot_at` in Rust chooses the same one. */
  get #last() {
    const { tick } = this.#session.playback;
    const last = countLeading(this.#beside.shots, (shot) => shot.tick <= tick) - 1;
    return this.#chosen ?? this.#ofReports.get(tick) ?? last;
  }

  /** @param {number} step */
  #neighbour(step) {
    const { shots, shot_life_ticks } = this.#beside;
    const last = this.#last;
    const isStale = last >= 0 && this.#session.playback.tick - shots[last].tick > shot_life_ticks;
    return step < 0 && isStale ? last : last + step;
  }

  /**
   * @param {"previous" | "next"} name
   * @param {string} label
   * @param {number} step
   */
  #stepper(name, label, step) {
    const go = () => {
      const number = this.#neighbour(step);
      const shot = this.#beside.shots[number];
      if (!shot) return;
      this.#session.playback.pause();
      this.#session.playback.seek(shot.tick);
      this.#chosen = number;
    };
    return button({ class: "tr-icon", "aria-label": label, title: label }, go, icon(name));
  }

  #whyNone() {
    const { playback, match } = this.#session;
    const { from, to, shots } = this.#beside;
    if (playback.tick < from || playback.tick > to)
      return `The bug report does not cover this moment. It covers ${rangeText(this.#beside, match.rate)}.`;
    return shots.length === 0 ? "The bug report has no screenshot of this match." : "No recent screenshot.";
  }

  /** @param {number} number */
  #load(number) {
    const shot = this.#beside.shots[number];
    if (!shot || this.#pictures.has(number)) return;
    if ([...this.#pictures.values()].filter((picture) => picture === null).length >= LOADING_MAX) return;
    this.#pictures.set(number, null);
    const src = `${this.#url}&number=${number}`;
    const alt = `What the client says was on its screen at ${matchTime(shot.tick, this.#session.match.rate, 1)}`;
    const image = element("img", { src, alt });
    const link = element("a", { href: src, target: "_blank", title: "Open it at its full size" }, image);
    image.addEventListener("load", () => this.#keep(number, link));
    image.addEventListener("error", async () => {
      // An image does not tell why it has failed.
      const cause = await ask(src).then(
        () => "this screenshot cannot be shown",
        (/** @type {Error} */ error) => error.message,
      );
      const retry = () => {
        this.#pictures.delete(number);
        this.#session.redraw();
      };
      this.#keep(number, element("p", {}, playerText(sentence(cause)), button({}, retry, "Try again")));
    });
  }

  /**
   * @param {number} number
   * @param {HTMLElement} picture
   */
  #keep(number, picture) {
    this.#pictures.set(number, picture);
    const last = this.#last;
    const loaded = [...this.#pictures.keys()].filter((kept) => this.#pictures.get(kept));
    loaded.sort((a, b) => Math.abs(a - last) - Math.abs(b - last));
    for (const far of loaded.slice(KEPT_MAX)) this.#pictures.delete(far);
    this.#session.redraw();
  }
}
