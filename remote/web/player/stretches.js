import { decodeRuns, joinRuns } from "./runs.js";

/** @import { Reader } from "./match.js" */
/** @import { Run } from "./runs.js" */
/** @import { Overview, Stretch } from "./source.js" */
/** @typedef {Omit<Stretch, "tracks" | "ended"> & {runs: Run[]}} Piece A stretch with its tracks decoded. */
/** @typedef {Omit<Piece, "from" | "to">} Nearby A window and its two neighbours, as one. */

/** The three around the playhead, up to four ahead at 8x, and a few to step back into. */
const WINDOWS_MAX = 12;
/** Browsers open six connections to a server, and the timeline and the overview need one each. */
const REQUESTS_MAX = 4;
/** A cache may keep the answer "nothing yet" for a second. */
const EMPTY_RETRY_MS = 500;

/** A bounded cache of the match's windows, which loads those around the playhead. */
export class Stretches {
  lastTick = -1;
  live;
  #reader;
  #windowTicks;
  #rate;
  #raw = false;
  /** @type {Map<number, Piece[]>} The pieces of each window, by its index. A live window arrives in several. */
  #windows = new Map();
  /** @type {Map<number, object>} The request for each window that is being loaded. */
  #loading = new Map();
  /** @type {number[]} */
  #wanted = [];
  /** @type {{pieces: Piece[], nearby: Nearby} | null} */
  #joined = null;

  /**
   * @param {Reader} reader
   * @param {Overview} overview
   */
  constructor(reader, overview) {
    this.#reader = reader;
    this.#windowTicks = overview.window_ticks;
    this.#rate = overview.tick_rate;
    this.live = overview.live;
  }

  /**
   * Takes note of how far the match goes. A restarted server may report less than it has already released.
   * @param {Overview} overview
   */
  learn(overview) {
    this.lastTick = Math.max(this.lastTick, overview.last_tick ?? -1);
    this.live = overview.live;
  }

  /**
   * Loads what is needed to show `tick`, and then `ahead` more windows.
   * @param {number} tick
   * @param {number} ahead
   * @param {boolean} raw Whether to have lines for binary channels.
   */
  want(tick, ahead, raw) {
    if (raw !== this.#raw) this.#windows.clear();
    this.#raw = raw;
    const index = this.#indexOf(tick);
    const later = Array.from({ length: ahead }, (_, step) => index + 2 + step);
    this.#wanted = [index, index + 1, index - 1, ...later].filter((wanted) => wanted >= 0);
    for (const [loading, request] of this.#loading) {
      if (!this.#wanted.includes(loading)) this.#reader.connection.retryOnly(request);
    }
    this.#request();
  }

  /**
   * All that the picture at `tick` is made from, or null if some of it has yet to arrive. It is always the same
   * three windows, so the picture cannot depend on what else happens to be cached.
   * @param {number} tick
   * @returns {Nearby | null}
   */
  around(tick) {
    if (Math.floor(tick) > this.lastTick) return null;
    const index = this.#indexOf(tick);
    const end = (index + 2) * this.#windowTicks - 1;
    // Near a live edge, the last ticks that we have heard of are always on their way.
    const nearEdge = this.live && end + this.#windowTicks > this.lastTick;
    const needed = Math.min(this.lastTick, end, nearEdge ? Math.floor(tick + this.#rate / 2) : Infinity);
    const indexes = [index - 1, index, index + 1].filter((each) => each >= 0);
    const lacks = (/** @type {number} */ each) => this.#firstMissing(each) <= Math.min(needed, this.#endOf(each));
    if (indexes.some(lacks)) return null;

    const pieces = indexes.flatMap((each) => this.#windows.get(each) ?? []);
    const joined = this.#joined;
    if (joined?.pieces.length === pieces.length && pieces.every((piece, at) => piece === joined.pieces[at])) {
      return joined.nearby;
    }
    const nearby = {
      runs: joinRuns(pieces),
      rosters: pieces.flatMap((piece) => piece.rosters),
      maps: pieces.flatMap((piece) => piece.maps),
      lines: pieces.flatMap((piece) => piece.lines),
    };
    this.#joined = { pieces, nearby };
    return nearby;
  }

  /** @param {number} tick */
  #indexOf(tick) {
    return Math.floor(tick / this.#windowTicks);
  }

  /** @param {number} index */
  #endOf(index) {
    return (index + 1) * this.#windowTicks - 1;
  }

  /** @param {number} index */
  #firstMissing(index) {
    const last = this.#windows.get(index)?.at(-1);
    return last ? last.to + 1 : index * this.#windowTicks;
  }

  #request() {
    // The request for the tick after a live match's last is answered as soon as that tick is released.
    const reach = this.lastTick + (this.live ? 1 : 0);
    for (const index of this.#wanted) {
      const from = this.#firstMissing(index);
      const free = this.#loading.size < REQUESTS_MAX && !this.#loading.has(index);
      if (free && from <= Math.min(reach, this.#endOf(index))) void this.#load(index, from);
    }
  }

  /**
   * @param {number} index
   * @param {number} from
   */
  async #load(index, from) {
    const { source, connection, id, signal, changed } = this.#reader;
    const raw = this.#raw;
    // A window that failed is dropped once the playhead has left it, so that it holds up no other.
    const request = async () => (this.#wanted.includes(index) ? source.stretch(id, from, raw, signal) : null);
    this.#loading.set(index, request);
    const stretch = await connection.ask(request, signal);
    if (!stretch && this.#wanted.includes(index)) await connection.sleep(EMPTY_RETRY_MS, signal);
    this.#loading.delete(index);
    if (stretch && raw === this.#raw && from === this.#firstMissing(index)) {
      this.#keep(index, stretch);
      changed();
    }
    this.#request();
  }

  /**
   * @param {number} index
   * @param {Stretch} stretch
   */
  #keep(index, { tracks, ended, ...rest }) {
    this.#windows.set(index, [...(this.#windows.get(index) ?? []), { ...rest, runs: decodeRuns(tracks) }]);
    this.lastTick = Math.max(this.lastTick, rest.to);
    if (ended) this.live = false;
    const distance = (/** @type {number} */ each) => Math.abs(each - this.#wanted[0]);
    const nearestFirst = [...this.#windows.keys()].sort((a, b) => distance(a) - distance(b));
    for (const far of nearestFirst.slice(WINDOWS_MAX)) this.#windows.delete(far);
  }
}
