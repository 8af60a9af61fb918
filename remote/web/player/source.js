// What the player needs from whoever holds a match. Every tick counts from the match's first, and ranges are inclusive.

/**
 * @typedef {object} Source
 * @property {(signal: AbortSignal) => Promise<Overview>} overview
 * @property {(id: string, from: number, raw: boolean, signal: AbortSignal) => Promise<Stretch | null>} stretch
 *   From `from` to the end of its window, or null if that tick has not been released. `raw` adds binary channels.
 * @property {(id: string, signal: AbortSignal) => Promise<Timeline>} timeline
 * @property {(id: string, index: number, signal: AbortSignal) => Promise<LogPage>} log
 * @property {(id: string, player: string | null, signal: AbortSignal) => Promise<Motion>} motion
 */

/** @typedef {Source & {verdict: (id: string, signal: AbortSignal) => Promise<Verdict>}} DeskSource It also checks the match. */

/** @typedef {{from: number, to: number}} Ticks */
/** @typedef {{id: string, name: string}} Player */
/** @typedef {[number, number, number, number]} Bounds The least x and y, and then the greatest. */
/** @typedef {{bounds: Bounds, lines: number[][]}} Outline Each line is x, y, x, y and so on. */

/**
 * @typedef {object} Overview
 * @property {string} id Names this copy of the match in every other request.
 * @property {number} tick_rate
 * @property {string} first_tick The game's own number of tick 0, which may not fit a JavaScript number.
 * @property {number | null} last_tick Null while nothing has been released.
 * @property {number} window_ticks
 * @property {boolean} live
 * @property {number} delay_seconds
 * @property {[number, number][]} clock Pairs of a tick and its Unix time in milliseconds.
 * @property {(Ticks & {cause: string})[]} gaps
 * @property {Ticks[]} withheld
 * @property {boolean} staff
 * @property {number | null} [public_until] For staff: the last tick that the public may see now, or -1.
 */

/**
 * @typedef {object} Stretch
 * @property {number} from
 * @property {number} to
 * @property {boolean} ended Whether `to` is the match's last tick, for good.
 * @property {{tick: number, players: Player[]}[]} rosters
 * @property {{tick: number, name: string}[]} maps
 * @property {Track[]} tracks
 * @property {Line[]} lines
 */

/**
 * Consecutive sightings of one thing. Each array holds differences, and all but `ticks` are in thousandths.
 * @typedef {object} Track
 * @property {string} id
 * @property {string | null} kind Null for a player.
 * @property {string | null} [team]
 * @property {boolean} private Whether the public may not see it.
 * @property {number | null} until The first tick on which it is no longer shown.
 * @property {number[]} ticks
 * @property {number[]} x
 * @property {number[]} y
 * @property {number[] | null} [yaw]
 * @property {number[] | null} [health]
 */

/**
 * @typedef {object} Line
 * @property {number} tick
 * @property {string} channel
 * @property {"chat" | "mark" | "roster" | "map" | "event" | "bytes"} kind
 * @property {string | null} player
 * @property {string | null} name
 * @property {string} text For chat, only what was said. Any other line is whole.
 * @property {string} [mark] A mark's kind.
 * @property {boolean} [joins] For a line of the roster, whether it is a join and not a leave.
 * @property {boolean} private Whether the public may not see it.
 */

/**
 * @typedef {object} Channel
 * @property {string} name
 * @property {"text" | "bytes"} kind
 * @property {boolean} private
 * @property {number} records
 * @property {number | null} logged_to After this tick, the channel's lines are only in stretches.
 * @property {number[]} lane Records per `lane_ticks`.
 */

/**
 * @typedef {object} Timeline
 * @property {number | null} read_to
 * @property {boolean} complete
 * @property {{id: string, names: string[], team: string | null, top_speed: number | null, top_turn: number | null}[]} players
 * @property {{tick: number, name: string, outline: Outline | null}[]} maps
 * @property {Bounds | null} bounds Where nearly all movement is.
 * @property {number | null} [top_health] The most health that anyone has had.
 * @property {boolean} has_positions
 * @property {boolean} positions_private
 * @property {number} lane_ticks
 * @property {Channel[]} channels
 * @property {Line[]} marks
 * @property {Ticks[]} damage
 */

/** @typedef {{lines: Line[], through: number | null, next: number}} LogPage */
/** @typedef {Record<"own" | "median" | "top", (number | null)[]>} Series The peak in each bucket. */
/** @typedef {{bucket_ticks: number, read_to: number | null, speed: Series, turn: Series, jumps: number[]}} Motion */
/** @typedef {{tone: "neutral" | "good" | "warn" | "bad", headline: string, findings: string[]}} Verdict */

/** Why a source could not answer. The message is a sentence for the viewer. */
export class SourceError extends Error {
  /**
   * @param {"busy" | "stale" | "refused"} kind `busy` passes by itself, `stale` needs a new overview, and `refused`
   *   will most likely happen again.
   * @param {string} message
   */
  constructor(kind, message) {
    super(message);
    this.kind = kind;
  }
}
