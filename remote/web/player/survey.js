/** @import { Reader } from "./match.js" */
/** @import { Line, Motion, Timeline } from "./source.js" */

const LIVE_POLL_MS = 5000;
/** About 30 MB of lines. Later ones are listed from the stretches around the playhead. */
const LOG_LINES_MAX = 200_000;
/** A cache may keep graphs for a second, so those that are older than the timeline are asked for again after that. */
const STALE_RETRY_MS = 1100;
const STALE_RETRIES_MAX = 3;

/** @type {(answer: {read_to: number | null}, other: {read_to: number | null} | null) => boolean} */
const isBehind = (answer, other) => (answer.read_to ?? -1) < (other?.read_to ?? -1);

/** What is known of the whole match: its timeline, its log, and the graphs' numbers. */
export class Survey {
  /** @type {Timeline | null} */
  timeline = null;
  /** @type {Line[]} */
  log = [];
  /** The last tick that `log` covers. */
  logThrough = -1;
  /** @type {(Motion & {player: string | null}) | null} */
  motion = null;
  /** Whether the whole match has been read, as far as it went at the time. */
  settled = false;
  #reader;
  #isLive;
  #started = false;
  #logIndex = 0;
  /** @type {string | null} */
  #player = null;
  /** @type {Set<object>} The requests for graphs that have no answer yet. */
  #motionRequests = new Set();

  /**
   * @param {Reader} reader
   * @param {() => boolean} isLive
   */
  constructor(reader, isLive) {
    this.#reader = reader;
    this.#isLive = isLive;
  }

  /**
   * Starts loading if it has not, with `player` as the subject of the graphs.
   * @param {string | null} player
   */
  want(player) {
    const other = player !== this.#player;
    this.#player = player;
    if (other) for (const request of this.#motionRequests) this.#reader.connection.retryOnly(request);
    if (!this.#started) void this.#poll();
    else if (other) void this.#loadMotion();
  }

  async #poll() {
    this.#started = true;
    const { source, connection, id, signal, changed } = this.#reader;
    for (;;) {
      const wasLive = this.#isLive();
      const timeline = await connection.ask(() => source.timeline(id, signal), signal);
      // A restarted server reads the match anew, and may hide a running one for a delay. What it said before still holds.
      if (!isBehind(timeline, this.timeline) || (timeline.complete && !wasLive)) {
        this.timeline = timeline;
        changed();
        await Promise.all([this.#loadLog(), this.#loadMotion()]);
      }
      if (!timeline.complete) continue;
      this.settled = true;
      changed();
      if (!wasLive) return;
      await connection.sleep(LIVE_POLL_MS, signal);
    }
  }

  async #loadLog() {
    const { source, connection, id, signal, changed } = this.#reader;
    while (this.log.length < LOG_LINES_MAX) {
      const index = this.#logIndex;
      const page = await connection.ask(() => source.log(id, index, signal), signal);
      for (const line of page.lines) this.log.push(line);
      this.logThrough = Math.max(this.logThrough, page.through ?? -1);
      this.#logIndex = page.next;
      changed();
      if (page.next === index) return;
    }
  }

  async #loadMotion(retries = STALE_RETRIES_MAX) {
    if (!this.timeline?.has_positions) return;
    const { source, connection, id, signal, changed } = this.#reader;
    const player = this.#player;
    // A request that failed is dropped once another player is followed.
    const request = async () => (player === this.#player ? source.motion(id, player, signal) : null);
    this.#motionRequests.add(request);
    const motion = await connection.ask(request, signal);
    this.#motionRequests.delete(request);
    if (!motion || player !== this.#player) return;
    this.motion = { ...motion, player };
    changed();
    if (retries === 0 || !isBehind(motion, this.timeline)) return;
    await connection.sleep(STALE_RETRY_MS, signal);
    if (player === this.#player) await this.#loadMotion(retries - 1);
  }
}
