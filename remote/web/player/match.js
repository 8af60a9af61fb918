import { Connection } from "./connection.js";
import { clamp } from "./numbers.js";
import { Stretches } from "./stretches.js";
import { Survey } from "./survey.js";

/** @import { Overview, Source, Ticks } from "./source.js" */
/** @typedef {Ticks & {kind: "gap" | "withheld" | "damage", cause?: string}} Hole A stretch that cannot be shown. */

const OVERVIEW_POLL_MS = 3000;

/** All that has been loaded of one match. It keeps itself up to date while the match is running. */
export class Match {
  /** @type {Overview | null} */
  overview = null;
  /** @type {Stretches | null} */
  stretches = null;
  /** @type {Survey | null} */
  survey = null;
  /** Rises whenever anything arrives. */
  version = 0;
  #source;
  #onChange;
  #open = new AbortController();
  /** Ends the requests for one `id`, when the server replaces the match. */
  #reading = new AbortController();
  /** Cuts the wait for the next overview short. */
  #waiting = new AbortController();
  /** @type {{version: number, list: Hole[]}} */
  #holes = { version: 0, list: [] };

  /**
   * @param {Source} source
   * @param {() => void} onChange
   */
  constructor(source, onChange) {
    this.#source = source;
    this.#onChange = onChange;
    this.connection = new Connection(onChange, () => this.#waiting.abort());
    void this.#pollOverview();
  }

  /** Ends every request. */
  close() {
    for (const controller of [this.#open, this.#reading, this.#waiting]) controller.abort();
  }

  /** The newest tick that can be shown, or -1 if there is none yet. Stretches learn of it before the overview does. */
  get lastTick() {
    return this.stretches?.lastTick ?? -1;
  }

  /**
   * The nearest tick of the match. Until the overview has arrived, any tick is taken on trust.
   * @param {number} tick
   */
  nearestTick(tick) {
    return clamp(Math.round(tick), 0, this.overview ? this.lastTick : Number.MAX_SAFE_INTEGER);
  }

  get live() {
    return this.stretches?.live ?? false;
  }

  /** Ticks per second. */
  get rate() {
    return this.overview?.tick_rate ?? 1;
  }

  get timeline() {
    return this.survey?.timeline ?? null;
  }

  /** The last tick that the public may see now. */
  get publicUntil() {
    return this.overview?.staff ? (this.overview.public_until ?? -1) : Infinity;
  }

  /** The ticks that staff see before the public does. A demo that is not public at all has none: no part is special. */
  get unreleased() {
    const isDelayed = this.publicUntil < this.lastTick && (this.publicUntil >= 0 || this.live);
    return isDelayed ? { from: this.publicUntil + 1, to: this.lastTick } : null;
  }

  /** Damage, gaps and withheld stretches, the gravest first. */
  get holes() {
    if (this.#holes.version !== this.version) {
      /** @type {(kind: Hole["kind"], stretches?: Ticks[]) => Hole[]} */
      const label = (kind, stretches = []) => stretches.map((ticks) => ({ ...ticks, kind }));
      const list = [
        ...label("damage", this.timeline?.damage),
        ...label("gap", this.overview?.gaps),
        ...label("withheld", this.overview?.withheld),
      ];
      this.#holes = { version: this.version, list };
    }
    return this.#holes.list;
  }

  /** @param {number} tick */
  holeAt(tick) {
    return this.holes.find((hole) => hole.from <= tick && tick < hole.to + 1) ?? null;
  }

  async #pollOverview() {
    const { signal } = this.#open;
    for (;;) {
      this.#waiting = new AbortController();
      this.#adopt(await this.connection.ask(() => this.#source.overview(signal), signal));
      // For staff, a match that has ended still changes until the public has all of it.
      const changing = this.live || (this.publicUntil < this.lastTick && Boolean(this.overview?.delay_seconds));
      if (!this.#waiting.signal.aborted) {
        await this.connection.sleep(changing ? OVERVIEW_POLL_MS : Infinity, this.#waiting.signal);
      }
    }
  }

  /** @param {Overview} overview */
  #adopt(overview) {
    const changed = () => {
      this.version++;
      this.#onChange();
    };
    if (overview.id !== this.overview?.id) {
      this.#reading.abort();
      this.#reading = new AbortController();
      const { signal } = this.#reading;
      const reader = { source: this.#source, connection: this.connection, id: overview.id, signal, changed };
      this.stretches = new Stretches(reader, overview);
      this.survey = new Survey(reader, () => this.live);
    }
    this.overview = overview;
    this.connection.persistent = overview.live;
    this.stretches?.learn(overview);
    changed();
  }
}

/**
 * What it takes to load the parts of one copy of a match.
 * @typedef {object} Reader
 * @property {Source} source
 * @property {Connection} connection
 * @property {string} id
 * @property {AbortSignal} signal
 * @property {() => void} changed
 */
