// The shapes of the plain objects that users get. In each, `T` is the type of a tick.

/** @import { DemoRecord } from "./demo-record.js" */

/**
 * @typedef {object} Participant
 * @property {string} id
 * @property {string} name
 */

/**
 * The recording as it was at its start. In a clip or a later part, the map and the players may be out of date.
 * @typedef {object} Header
 * @property {string} recordingId All files of one recording share it.
 * @property {string} game
 * @property {string} map
 * @property {string} build The build of the game that recorded.
 * @property {string} server
 * @property {number} tickRate Ticks in a second.
 * @property {Date} startTime By the server's clock.
 * @property {Participant[]} players
 * @property {Record<string, string>} metadata
 * @property {string | null} signer The public key that the demo claims. It proves nothing: never verify against it.
 */

/**
 * @typedef {object} Channel
 * @property {string} name
 * @property {"bytes" | "text" | "json" | "msgpack" | (string & {})} encoding
 * @property {string | null} schema The game's label for the form of the payloads.
 * @property {string} audience `public`, or a label such as `staff`.
 */

/**
 * What reading all of a demo finds.
 * @typedef {object} Summary
 * @property {string[]} maps In order of appearance.
 * @property {Participant[]} players In order of appearance. A player who changes name is listed under each.
 * @property {boolean} mayBeOutdated Whether the map or some players are known only from a header that is older than the demo.
 * @property {(Channel & {records: number, bytes: number})[]} channels The first 16,384 to appear, largest first.
 */

/**
 * A moment that the game has labelled, such as a goal.
 * @template [T=number]
 * @typedef {object} Mark
 * @property {"mark"} type
 * @property {T} tick
 * @property {string} kind
 * @property {string} label
 * @property {string | null} subject The id of the player whom it is about.
 * @property {string} audience
 */

/**
 * Why a demo lacks something. Later releases may add causes.
 * - `queue_full`, `refused`: the recorder could not keep up, or refused the records.
 * - `withheld`: this copy leaves it out on purpose.
 * - `missing_part`: it is in a file of the match that was not given or found.
 * - `unfinished`: the recorder was killed or is still running, or the file's end was cut off.
 * - `damage`: the file is damaged there, or was before it was recovered.
 * @typedef {"queue_full" | "refused" | "withheld" | "missing_part" | "unfinished" | "damage" | (string & {})} GapCause
 */

/**
 * Ticks from which something is missing.
 * @template [T=number]
 * @typedef {object} Gap
 * @property {"gap"} type
 * @property {GapCause} cause
 * @property {T} firstTick 0 if earlier parts are missing, and the demo does not say where the match began.
 * @property {T | null} lastTick Null if the demo ends here, and how much more there was is not known.
 * @property {number | null} recordsLost Null if that is not known.
 * @property {string | null} audience If only one audience is withheld, its label.
 */

/**
 * One thing in a demo. Later releases may add types.
 * @template [T=number]
 * @typedef {DemoRecord<T> | Mark<T> | Gap<T>} Entry
 */

/**
 * One step of playback. Later releases may add types.
 * - `reset`: forget the state. The keyframe of `tick` comes next, if it has one.
 * - `tick_end`: all records of `tick` have been given.
 * - `skipped`: these ticks pass at once, because they are withheld or lost, or the game left out over a minute.
 * - `seeked`: a seek has arrived, and the state is the one after `tick`.
 * - `finished`: the last tick has played. Seeking still works.
 * @template [T=number]
 * @typedef {Entry<T> | {type: "reset", tick: T} | {type: "tick_end", tick: T} | {type: "seeked", tick: T}
 *   | {type: "skipped", firstTick: T, lastTick: T} | {type: "finished"}} PlayerEvent
 */

/**
 * What a player is doing. It is `buffering` while it waits for bytes, and `waiting` once it has played all that a live
 * match has so far. After an error it is `failed` until the next seek.
 * @typedef {"playing" | "paused" | "buffering" | "waiting" | "finished" | "failed"} PlayerStatus
 */

/**
 * A player or a thing. `x` and `y` are the ground and `z` is height, in the game's units.
 * @typedef {object} Position
 * @property {string} id
 * @property {number} x
 * @property {number} y
 * @property {number} [z]
 * @property {number} [yaw] In radians, anticlockwise from +x.
 * @property {number} [pitch]
 * @property {number} [health]
 * @property {string} [team]
 * @property {string} [kind] For what is no player, such as `ball`.
 */

/**
 * @typedef {object} Positions
 * @property {Position[]} players Everyone and everything to show from this tick on.
 * @property {number} leftOut How many more the game gave, which could not be used.
 */

/**
 * The map from above.
 * @typedef {object} Outline
 * @property {[number, number, number, number]} bounds The least x and y, and then the greatest.
 * @property {[number, number][][]} lines Each is a list of points.
 */

/**
 * @typedef {object} Activity
 * @property {"join" | "leave" | "chat" | "event"} kind
 * @property {string | null} id
 * @property {string | null} name
 * @property {string | null} chatText
 * @property {boolean} isCancelled Whether the server stopped it, so that no other player saw it.
 */

/**
 * Which channels' records to give. Marks and gaps always come.
 * @typedef {object} ChannelOptions
 * @property {readonly string[]} [channels] Only these.
 * @property {readonly string[]} [exceptChannels] All but these.
 */

export {};
