// The package's main entry. What it exports is promised to users.

export { open } from "./demo.js";
export { TickreelError } from "./error.js";
export { verify } from "./verify.js";

/** @typedef {import("./error.js").ErrorKind} ErrorKind */
/** @typedef {import("./input.js").Input} Input */
/** @typedef {import("./trust.js").Trust} Trust */
/** @typedef {import("./verify.js").Progress} Progress */
/** @typedef {import("./verify.js").Report} Report */
/** @typedef {import("./verify.js").VerifyOptions} VerifyOptions */
/** @typedef {import("./demo.js").ReadOptions} ReadOptions */
/** @typedef {import("./types.js").Activity} Activity */
/** @typedef {import("./types.js").Channel} Channel */
/** @typedef {import("./types.js").ChannelOptions} ChannelOptions */
/** @typedef {import("./types.js").GapCause} GapCause */
/** @typedef {import("./types.js").Header} Header */
/** @typedef {import("./types.js").Outline} Outline */
/** @typedef {import("./types.js").Participant} Participant */
/** @typedef {import("./types.js").PlayerStatus} PlayerStatus */
/** @typedef {import("./types.js").Position} Position */
/** @typedef {import("./types.js").Positions} Positions */
/** @typedef {import("./types.js").Summary} Summary */
/**
 * @template {boolean} [Big=false]
 * @typedef {import("./demo.js").OpenOptions<Big>} OpenOptions
 */
/**
 * @template [T=number]
 * @typedef {import("./demo.js").Demo<T>} Demo
 */
/**
 * @template [T=number]
 * @typedef {import("./demo-player.js").DemoPlayer<T>} DemoPlayer
 */
/**
 * @template [T=number]
 * @typedef {import("./demo-record.js").DemoRecord<T>} DemoRecord
 */
/**
 * @template [T=number]
 * @typedef {import("./types.js").Entry<T>} Entry
 */
/**
 * @template [T=number]
 * @typedef {import("./types.js").Gap<T>} Gap
 */
/**
 * @template [T=number]
 * @typedef {import("./types.js").Mark<T>} Mark
 */
/**
 * @template [T=number]
 * @typedef {import("./types.js").PlayerEvent<T>} PlayerEvent
 */
