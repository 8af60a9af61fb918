import { Attendance } from "./attendance.js";
import { Axis } from "./axis.js";
import { Camera } from "./camera.js";
import { hashedSlot, teamSlots } from "./colours.js";
import { changeDetector } from "./dom.js";
import { Filter } from "./filter.js";
import { Match } from "./match.js";
import { Playback } from "./playback.js";
import { thingsAt } from "./scene.js";
import { parseMoment, shownName } from "./text.js";

/** @import { Theme } from "./colours.js" */
/** @import { Thing } from "./scene.js" */
/** @import { Line, Player, Source, Ticks } from "./source.js" */
/** @import { Nearby } from "./stretches.js" */

/**
 * @typedef {object} Options
 * @property {number | null} start Null for the start, or the edge of a running match.
 * @property {string | null} moment A time or one of the game's ticks to start at, in place of `start`.
 * @property {string | null} player Whom to follow.
 * @property {string[]} without The commands that are not offered.
 * @property {boolean} selectable Whether a range can be dragged.
 * @property {boolean} autoplay Whether a running match starts to play.
 */

/** The match, and all that the viewer has chosen. The views draw from it and act on it, and do not know each other. */
export class Session {
  camera = new Camera();
  filter = new Filter();
  attendance = new Attendance();
  /** @type {Ticks | null} The selection, or the loop. */
  range = null;
  /** @type {Nearby | null} Null while the moment is loading. */
  nearby = null;
  /** @type {Thing[]} */
  things = [];
  /** @type {Player[]} Everyone who is known to have been in the match. */
  players = [];
  /** @type {Line[]} The marks whose kinds are on. */
  marks = [];
  /** What a full health bar stands for. Games do not say, so it is the most that anyone has had. */
  fullHealth = 0;
  /** @type {string[]} What the page's own views show that is hidden from the public. */
  alsoPrivate = [];
  #options;
  #onChange;
  #begun = false;
  #surveying = false;
  #sawPositions = false;
  #sawLive = false;
  /** @type {Map<string, string>} The last name of each player, or their id as `shownName` writes it. */
  #lastNames = new Map();
  /** @type {Map<string, string>} The same, but with the names that those who are present have at the playhead. */
  #names = new Map();
  /** @type {Map<string, number>} */
  #teamSlots = new Map();
  #detect = {
    match: changeDetector(),
    data: changeDetector(),
    names: changeDetector(),
    moment: changeDetector(),
    marks: changeDetector(),
    tick: changeDetector(),
  };

  /**
   * @param {Source} source
   * @param {Options} options
   * @param {Theme} theme
   * @param {{redraw: () => void, change: () => void, say: (text: string) => void}} host `redraw` asks for a frame,
   *   `change` tells the page, and `say` shows a short message.
   */
  constructor(source, options, theme, host) {
    this.#options = options;
    this.#onChange = () => {
      host.redraw();
      host.change();
    };
    this.theme = theme;
    this.redraw = host.redraw;
    this.say = host.say;
    this.selectable = options.selectable;
    this.without = options.without;
    this.followed = options.player;
    this.match = new Match(source, () => {
      if (!this.#begun && this.match.overview) this.#begin();
      host.redraw();
    });
    this.playback = new Playback(this.match, this.#onChange);
    this.playback.position = options.start ?? 0;
    this.axis = new Axis(this.match);
  }

  /** Whether the game has positions. It is taken to have them until the timeline says otherwise. */
  get hasPositions() {
    return (this.match.timeline?.has_positions ?? true) || Boolean(this.nearby?.runs.length) || this.match.lastTick < 0;
  }

  /** Whether `hasPositions` is more than a guess. */
  get knowsPositions() {
    return this.#sawPositions || this.match.timeline !== null;
  }

  /** Whether the match has ended while the viewer watched, and the playhead has reached that end. */
  get isOver() {
    return this.#sawLive && !this.match.live && this.playback.tick >= this.match.lastTick;
  }

  /**
   * Moves the playhead, asks for what it needs, and works out what the views will show.
   * @param {number} seconds Since the last frame.
   */
  update(seconds) {
    const { match, playback, filter } = this;
    if (!match.stretches || !match.survey) return;
    playback.advance(seconds);
    this.nearby = match.stretches.around(playback.position);
    const ahead = this.nearby && playback.playing ? Math.ceil(playback.speed / 2) : 0;
    if (this.#detect.data(match.timeline, this.nearby)) this.#learn();
    match.stretches.want(playback.position, ahead, filter.raw);
    // The first picture does not have to share the server with a reading of the whole match.
    this.#surveying ||= Boolean(this.nearby ?? match.connection.trouble) || playback.tick > match.lastTick;
    if (this.#surveying) match.survey.want(this.followed);
    if (this.#detect.match(match.survey, match.live, this.#surveying)) this.#onChange();

    if (this.nearby) this.attendance.update(match, this.nearby, playback.tick);
    if (this.#detect.names(this.players, this.attendance.players)) {
      this.#names = new Map(this.#lastNames);
      for (const { id, name } of this.attendance.players) if (name) this.#names.set(id, name);
    }
    if (this.#detect.moment(this.nearby, playback.position, match.version, this.#names)) {
      this.things = this.nearby ? thingsAt(this.nearby, playback.position, match.rate, match.holes, this.#names) : [];
    }
    if (this.#detect.marks(match.timeline, filter.version)) {
      this.marks = match.timeline?.marks.filter((mark) => filter.shows(mark)) ?? [];
    }
    if (this.#detect.tick(playback.tick)) this.axis.reveal(playback.tick);
  }

  /** @param {string | null} id */
  follow(id) {
    this.followed = id;
    if (id !== null) this.camera.centre = null;
    this.#onChange();
  }

  /**
   * Sets the range, whose ends may come in either order, or clears it.
   * @param {Ticks | null} range
   * @param {boolean} loop Whether playback repeats it.
   */
  setRange(range, loop = this.playback.loop !== null) {
    const ends = range && [range.from, range.to].map((tick) => this.match.nearestTick(tick));
    this.range = ends && { from: Math.min(...ends), to: Math.max(...ends) };
    this.playback.loop = loop ? this.range : null;
    this.#onChange();
  }

  /**
   * A player's name at the playhead, or else the last that they had.
   * @param {string} id
   */
  nameOf(id) {
    return shownName(this.#names.get(id), id);
  }

  /**
   * The last name of the player whom a line gives only by id, as a mark does. Null if there is no such name.
   * @param {Line} line
   */
  subjectOf({ player, name }) {
    if (player === null) return null;
    const unnamed = shownName(null, player);
    const known = this.#lastNames.get(player) ?? unnamed;
    return (name ?? unnamed) === unnamed && known !== unnamed ? known : null;
  }

  /**
   * The index of someone's colour among the theme's team colours.
   * @param {{id: string, team: string | null}} who
   */
  slotOf({ id, team }) {
    return team === null ? hashedSlot(id) : (this.#teamSlots.get(team) ?? hashedSlot(team));
  }

  #begin() {
    this.#begun = true;
    this.#sawLive = this.match.live;
    const { overview } = this.match;
    const moment = overview && parseMoment(overview, this.#options.moment ?? "");
    if (moment !== null) {
      this.playback.seek(moment);
    } else if (this.#options.start === null && this.match.live) {
      this.playback.goLive();
      if (!this.#options.autoplay) this.playback.pause();
    }
    // The first stretches are asked for at once, since the next frame may be a while in a page that is still loading.
    this.match.stretches?.want(this.playback.position, 0, false);
  }

  #learn() {
    const listed = this.match.timeline?.players ?? [];
    const runs = this.nearby?.runs ?? [];
    this.filter.learn(this.match.timeline);
    this.#sawPositions ||= runs.length > 0;

    /** @type {(members: {team: string | null}[]) => string[]} */
    const teamsOf = (members) => [...new Set(members.flatMap(({ team }) => team ?? []))].sort();
    // The whole match's teams come first, so that a team which is only seen nearby moves nobody's colour.
    this.#teamSlots = teamSlots([...teamsOf(listed), ...teamsOf(runs)]);

    const healthiest = (/** @type {number} */ most, /** @type {number} */ health) => (health > most ? health : most);
    this.fullHealth = runs.reduce(
      (most, run) => (run.kind === null ? run.health.reduce(healthiest, most) : most),
      this.match.timeline?.top_health ?? 0,
    );

    const names = new Map(this.players.map(({ id, name }) => [id, name]));
    for (const run of runs) if (run.kind === null && !names.has(run.id)) names.set(run.id, "");
    for (const { id, name } of this.nearby?.rosters.flatMap((roster) => roster.players) ?? []) names.set(id, name);
    for (const player of listed) names.set(player.id, player.names.at(-1) ?? names.get(player.id) ?? "");
    const players = [...names].map(([id, name]) => ({ id, name: shownName(name, id) }));
    if (JSON.stringify(players) === JSON.stringify(this.players)) return;
    this.players = players;
    this.#lastNames = new Map(players.map(({ id, name }) => [id, name]));
    this.#onChange();
  }
}
