import { changeDetector } from "./dom.js";
import { countLeading, inForce } from "./sorted.js";

/** @import { Match } from "./match.js" */
/** @import { Line, Player } from "./source.js" */
/** @import { Nearby } from "./stretches.js" */

/** @param {Line} line */
const isChange = (line) => line.kind === "roster" && !line.private;

/**
 * Who is in the match at the playhead. A stretch's roster knows only the last few seconds of a game that never repeats
 * its roster, so the log's joins and leaves complete it.
 */
export class Attendance {
  /** @type {Player[]} The same array for as long as nothing changes. */
  players = [];
  /** @type {Line[]} The log's joins and leaves. */
  #logged = [];
  #examined = 0;
  /** @type {Line[]} Those, and then the stretches' that the log does not have yet. */
  #changes = [];
  #detect = { survey: changeDetector(), changes: changeDetector(), players: changeDetector() };

  /**
   * @param {Pick<Match, "survey" | "timeline" | "holes">} match
   * @param {Nearby} nearby
   * @param {number} tick
   */
  update({ survey, timeline, holes }, nearby, tick) {
    if (!survey) return;
    if (this.#detect.survey(survey)) {
      this.#logged = [];
      this.#examined = 0;
    }
    if (this.#detect.changes(survey, survey.log.length, survey.logThrough, nearby)) {
      this.#logged = this.#logged.concat(survey.log.slice(this.#examined).filter(isChange));
      this.#examined = survey.log.length;
      const later = nearby.lines.filter((line) => line.tick > survey.logThrough && isChange(line));
      this.#changes = [...this.#logged.filter((line) => line.tick <= survey.logThrough), ...later];
    }
    const roster = inForce(nearby.rosters, tick);
    // Past its limit the log misses leaves, and would keep those players in the match for good.
    const limit = timeline?.channels.find(({ name }) => name === this.#changes[0]?.channel)?.logged_to ?? Infinity;
    const count = tick > limit ? 0 : countLeading(this.#changes, (line) => line.tick <= tick);
    const lastHole = holes.reduce((last, { from, to }) => (from <= tick ? Math.max(last, to) : last), -1);
    if (!this.#detect.players(roster, this.#changes, count, lastHole)) return;

    const names = new Map(roster?.players.map(({ id, name }) => [id, name]));
    for (const [id, line] of new Map(this.#changes.slice(0, count).map((line) => [line.player, line]))) {
      if (id === null) continue;
      if (line.joins) names.set(id, names.get(id) ?? line.name ?? "");
      // Someone who left before a hole may have come back inside it.
      else if (line.tick > lastHole) names.delete(id);
    }
    const players = [...names].map(([id, name]) => ({ id, name }));
    if (JSON.stringify(players) !== JSON.stringify(this.players)) this.players = players;
  }
}
