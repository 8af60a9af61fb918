import { arrowNavigation, button, changeDetector, element, setChildren } from "../player/dom.js";
import { listenForGestures } from "../player/gestures.js";
import { clamp } from "../player/numbers.js";
import { isolated, matchTime, rangeText, shortened } from "../player/text.js";

/** @import { Session } from "../player/session.js" */
/** @import { Beside } from "./source.js" */

/** The lane has the last marks. The list of lines has all of them. */
const MARKS_MAX = 100;

/** A row of its own under the server's timeline, with the stretch that the report covers, and its marks. */
export class Lane {
  #session;
  #beside;
  #band;
  #marks;
  #list = element("div", { role: "toolbar", "aria-label": "The client's marks" });
  #setTabStop = arrowNavigation(this.#list);
  #changed = changeDetector();

  /**
   * @param {Session} session
   * @param {Beside} beside
   */
  constructor(session, beside) {
    this.#session = session;
    this.#beside = beside;
    const { match, playback, axis } = session;
    const covers = `The client's word covers ${rangeText(beside, match.rate)}`;
    this.#band = element("div", { class: "client-band" });
    const track = element("div", { class: "client-track", role: "img", "aria-label": covers, title: covers });
    track.append(this.#band);
    const seek = (/** @type {{x: number}} */ at) => playback.seek(axis.tickAt(at.x / track.clientWidth));
    listenForGestures(track, { click: seek, drag: seek });

    const marks = beside.lines.filter((line) => line.kind === "mark").slice(-MARKS_MAX);
    this.#marks = marks.map(({ tick, text }) => {
      const label = `The client's mark at ${matchTime(tick, match.rate, 1)}: ${isolated(shortened(text, 120))}`;
      return { tick, pin: button({ "aria-label": label, title: label, tabindex: -1 }, () => playback.seek(tick)) };
    });
    const name = element("span", { class: "client-name", "aria-hidden": true }, "client");
    this.element = element("div", { class: "client-lane" }, name, track, this.#list);
  }

  render() {
    const { axis } = this.#session;
    if (!this.#changed(axis.from, axis.span)) return;
    const [from, to] = [this.#beside.from, this.#beside.to].map((tick) => axis.shareOf(tick));
    this.#band.hidden = to < 0 || from > 1;
    this.#band.style.left = `${clamp(from, 0, 1) * 100}%`;
    this.#band.style.right = `${(1 - clamp(to, 0, 1)) * 100}%`;
    const shown = this.#marks.filter(({ tick }) => axis.shareOf(tick) >= 0 && axis.shareOf(tick) <= 1);
    for (const { tick, pin } of shown) pin.style.left = `${axis.shareOf(tick) * 100}%`;
    setChildren(
      this.#list,
      shown.map(({ pin }) => pin),
    );
    this.#list.hidden = shown.length === 0;
    this.#setTabStop();
  }
}
