import { changeDetector } from "./dom.js";
import { countLeading } from "./sorted.js";

/** @import { Session } from "./session.js" */
/** @import { Line } from "./source.js" */

/** The lines that pass the filter: those of the whole match's log, and of the stretches where the log has none. */
export class Lines {
  /** @type {Line[]} In order of their ticks. */
  all = [];
  /** Whether a channel is too busy for the log, so that its lines are listed only near the playhead. */
  partial = false;
  /** @type {Line[]} */
  #logged = [];
  #examined = 0;
  #detect = { filter: changeDetector(), lines: changeDetector() };

  /** @param {Session} session */
  update(session) {
    const { filter, nearby, players } = session;
    const { survey, timeline } = session.match;
    if (!survey) return;
    const isListed = (/** @type {Line} */ line) => filter.lists(line, session.subjectOf(line));
    if (this.#detect.filter(survey, filter.version, players)) {
      this.#logged = [];
      this.#examined = 0;
    }
    if (!this.#detect.lines(survey, filter.version, survey.log.length, survey.logThrough, timeline, nearby, players))
      return;
    for (const line of survey.log.slice(this.#examined)) if (isListed(line)) this.#logged.push(line);
    this.#examined = survey.log.length;

    const limits = new Map(timeline?.channels.map((channel) => [channel.name, channel.logged_to ?? Infinity]));
    const inLog = (/** @type {Line} */ line) => {
      // The timeline lists only so many channels, and the log has no lines of the others.
      return line.tick <= Math.min(survey.logThrough, limits.get(line.channel) ?? -1);
    };
    const extra = nearby?.lines.filter((line) => !inLog(line) && isListed(line)) ?? [];
    this.all = [...this.#logged.filter(inLog), ...extra].sort((a, b) => a.tick - b.tick);
    this.partial = filter.switches.some(
      (each) => !each.mark && filter.isOn(each) && limits.get(each.name) !== Infinity,
    );
  }

  /**
   * How many lines are at or before `tick`.
   * @param {number} tick
   */
  countTo(tick) {
    return countLeading(this.all, (line) => line.tick <= tick);
  }
}
