// The error of every entry of the package.

/**
 * What went wrong, for a program. Later releases may add kinds.
 * - `io`: a file or URL cannot be read.
 * - `not_a_demo`: the file is something else.
 * - `not_an_export`: the zip cannot be used, or does not hold one match.
 * - `several_matches`: the files are not named as the parts of one match.
 * - `newer_format`: the demo needs a later release of this package.
 * - `unfinished`: the demo ends inside its header, so it holds nothing.
 * - `damaged`: the bytes break the format or their hashes.
 * - `bad_trust`: the evidence, hash or public key cannot be parsed.
 * - `payload`: a record does not hold the kind of value that was asked for.
 * - `tick_too_large`: a tick does not fit a number, so the demo needs the option `bigint`.
 * - `closed`: the object has been closed.
 * - `internal`: a bug in tickreel.
 *
 * And when recording:
 * - `invalid`: a setting is outside its limits, or the call makes no sense now.
 * - `exists`, `not_found`: the name is in use, or no stored demo has it.
 * - `busy`: the demo is still being recorded, or too many are.
 * - `storage_full`, `storage_denied`: the browser gives this page no more storage, or none.
 * - `unsupported`: it cannot be done here, as in node, or a later release has changed the storage.
 * @typedef {"io" | "not_a_demo" | "not_an_export" | "several_matches" | "newer_format" | "unfinished" | "damaged"
 *   | "bad_trust" | "payload" | "tick_too_large" | "closed" | "internal" | "invalid" | "exists" | "not_found" | "busy"
 *   | "storage_full" | "storage_denied" | "unsupported" | (string & {})} ErrorKind
 */

/** Why a demo could not be used. An argument of the wrong type is a `TypeError` instead. */
export class TickreelError extends Error {
  /**
   * @param {ErrorKind} kind
   * @param {string} message
   */
  constructor(kind, message) {
    super(message);
    this.name = "TickreelError";
    /** What went wrong. Unlike the message, it stays the same in later releases. */
    this.kind = kind;
  }
}
