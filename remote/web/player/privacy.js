import { element, setText } from "./dom.js";

/** @import { Session } from "./session.js" */

const LIST = new Intl.ListFormat("en-GB");

/** Tells staff what on the screen is hidden from the public, so that they know before they stream or share it. */
export class Privacy {
  #badge = element("strong");
  #text = element("span");
  element = element("p", { class: "tr-privacy", role: "status", hidden: "" }, this.#badge, " ", this.#text);
  #session;
  #log;
  #roster;

  /**
   * @param {Session} session
   * @param {{showsPrivate: boolean}} log
   * @param {{showsFlags: boolean}} roster
   */
  constructor(session, log, roster) {
    this.#session = session;
    this.#log = log;
    this.#roster = roster;
  }

  render() {
    const { match } = this.#session;
    this.element.hidden = !match.overview?.staff;
    if (this.element.hidden) return;
    const hidden = [...this.#session.alsoPrivate, ...this.#hiddenFromPublic()];
    this.element.classList.toggle("tr-private", hidden.length > 0);
    setText(this.#badge, hidden.length > 0 ? "Staff only" : "Staff view");
    // Whether positions are private is only known once the whole match has been read.
    const fine = match.survey?.settled ? "The public can see all that is shown here." : "Checking what is public…";
    setText(this.#text, hidden.length > 0 ? `Hidden from the public: ${LIST.format(hidden)}.` : fine);
  }

  #hiddenFromPublic() {
    const { match, playback, marks, filter, nearby } = this.#session;
    const { publicUntil, lastTick, timeline } = match;
    if (publicUntil < 0) return [match.live ? "all of this match so far" : "all of this match"];
    const hidden = [];
    const why = match.live || match.overview?.delay_seconds ? " (inside the delay)" : "";
    if (playback.tick > publicUntil) hidden.push(`this moment${why}`);
    else if (lastTick > publicUntil) hidden.push(`the shaded end of the timeline${why}`);
    if (timeline?.positions_private || nearby?.runs.some((run) => run.private)) hidden.push("some of the positions");
    if (this.#log.showsPrivate) hidden.push("the lines labelled staff");
    else if (marks.some((mark) => mark.private)) hidden.push("the purple pins on the timeline");
    else if (filter.switches.some((each) => each.private)) hidden.push("the channels labelled staff");
    if (this.#roster.showsFlags) hidden.push("the ▲ flags in the list of players");
    return hidden;
  }
}
