// Records players, chat, events, maps and positions as `docs/conventions.md` and `docs/positions.md` say.

/** @import { Channels } from "./channels.js" */
/** @import { Position } from "./types.js" */

/** How often a game without keyframes has its roster and map repeated. Its segments last 15 seconds, so each has one. */
const REPEAT_SECONDS = 10;
/** How many records may wait for the first tick: a full roster. A game with more may never begin one. */
const EARLY_RECORDS_MAX = 1 << 14;

/** Keeps who is there and where, and says it again often enough that every clip and part tells it. */
export class Conventions {
  #channels;
  /** @type {Map<string, string> | undefined} Names by id. It is undefined until someone joins. */
  #roster;
  /** @type {string | undefined} It is undefined while the header's map is played. */
  #map;
  /** @type {string | undefined} The map's outline in JSON. */
  #outline;
  /**
   * The records that wait for the first tick, which gets no keyframe if anything is recorded before it.
   * @type {(() => void)[] | undefined}
   */
  #early = [];
  #hasKeyframes = false;
  #repeatTicks;
  #repeatedTick = 0n;

  /** @param {Channels} channels */
  constructor(channels) {
    this.#channels = channels;
    this.#repeatTicks = channels.raw.ticksIn(REPEAT_SECONDS);
  }

  /**
   * @param {string} id
   * @param {string} name
   */
  join(id, name) {
    const channel = this.#rosterChannel();
    (this.#roster ??= new Map()).set(id, name);
    this.#whenTicking(() => this.#channels.record(channel, { event: "join", id, name }));
  }

  /**
   * @param {string} id
   * @param {string | undefined} reason
   */
  leave(id, reason) {
    const name = this.#roster?.get(id);
    if (!this.#roster?.delete(id)) return;
    this.#whenTicking(() => this.#channels.record(this.#rosterChannel(), { event: "leave", id, name, reason }));
  }

  /**
   * @param {"chat" | "event"} kind
   * @param {{event?: string, id?: string, text?: string}} fields
   * @param {string} audience
   */
  log(kind, fields, audience) {
    const name = forAudience(kind === "chat" ? "chat" : "events", audience);
    const channel = this.#channels.declare(name, "json", audience, `tickreel.${kind}/1`);
    const record = { ...fields, name: fields.id === undefined ? undefined : this.#roster?.get(fields.id) };
    this.#whenTicking(() => this.#channels.record(channel, record));
  }

  /**
   * @param {Iterable<Position>} positions
   * @param {string} audience
   */
  positions(positions, audience) {
    const channel = this.#channels.declare(forAudience("positions", audience), "positions", audience);
    // A game may pass its own objects, whose other fields must stay out of the demo.
    const list = Array.from(positions, (position) => {
      const { id, x, y, z, yaw, pitch, team, health, kind } = position ?? {};
      return { id: typeof id === "bigint" ? String(id) : id, x, y, z, yaw, pitch, team, health, kind };
    });
    this.#whenTicking(() => this.#channels.record(channel, list, "positions"));
  }

  /**
   * @param {string} from The header's map.
   * @param {string} to
   */
  changeMap(from, to) {
    const channel = this.#mapChannel();
    // Only the header has named the first map. A clip across the change would seem to be all on the new one.
    const names = this.#map === undefined && !this.#early ? [from, to] : [to];
    this.#map = to;
    this.#outline = undefined;
    for (const name of names) this.#whenTicking(() => this.#channels.record(channel, name));
  }

  /** @param {string} json */
  setOutline(json) {
    const channel = this.#outlineChannel();
    this.#outline = json;
    this.#whenTicking(() => this.#channels.raw.outline(channel, json));
  }

  /** Adds the roster, the map and its outline to the keyframe that the game has filled. */
  addToKeyframe() {
    this.#hasKeyframes = true;
    this.#restate("put", "putOutline");
  }

  /**
   * Follows up the start of a tick.
   * @param {bigint} tick
   */
  tickBegan(tick) {
    if (this.#early) this.#repeatedTick = tick;
    this.#recordEarly();
    if (tick - this.#repeatedTick < this.#repeatTicks) return;
    this.#repeatedTick = tick;
    this.repeat();
  }

  /** For a game without keyframes, says again who is there and where. */
  repeat() {
    if (!this.#hasKeyframes && !this.#early) this.#restate("record", "outline");
  }

  /** Records what the end of the recording must not lack. */
  end() {
    this.repeat();
    this.#recordEarly();
  }

  /**
   * @param {"record" | "put"} method
   * @param {"outline" | "putOutline"} outlineMethod
   */
  #restate(method, outlineMethod) {
    const members = this.#roster && Array.from(this.#roster, ([id, name]) => ({ id, name }));
    if (members) this.#channels[method](this.#rosterChannel(), members);
    if (this.#map !== undefined) this.#channels[method](this.#mapChannel(), this.#map);
    if (this.#outline !== undefined) this.#channels.raw[outlineMethod](this.#outlineChannel(), this.#outline);
  }

  /** @param {() => void} record */
  #whenTicking(record) {
    if (!this.#early) record();
    else if (this.#early.push(record) > EARLY_RECORDS_MAX) this.#recordEarly();
  }

  #recordEarly() {
    const early = this.#early ?? [];
    this.#early = undefined;
    for (const record of early) record();
  }

  #rosterChannel() {
    return this.#channels.declare("roster", "json", "", "tickreel.roster/1");
  }

  #mapChannel() {
    return this.#channels.declare("map", "text");
  }

  #outlineChannel() {
    return this.#channels.index(this.#channels.declare("outline", "outline"));
  }
}

/**
 * The usual name of a channel for an audience.
 * @param {string} name
 * @param {string} audience
 */
function forAudience(name, audience) {
  return audience === "" ? name : `${name}-${audience}`;
}
