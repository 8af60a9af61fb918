// The worker's methods for the checker.

import * as wasm from "../../generated/read.js";

/** @typedef {{name: string, blob: Blob, isZip: boolean}} Recording A demo or a zip. */

/**
 * A key, evidence or a hash: the one at `index` of those in `bytes`. The name is its file's, or empty if it was pasted.
 * @typedef {{name: string, bytes: Uint8Array, index: number, isTrusted: boolean}} Voucher
 */

/**
 * @typedef {{kind: "key", digits: string} | {kind: "evidence", recording: string, is_case: boolean}
 *   | {kind: "hash" | "digits"}} Found
 */

/**
 * @typedef {{kind: "zip" | "demo"} | {kind: "vouchers", found: Found[], bytes: Uint8Array}
 *   | {kind: "refused", reason: string, is_secret: boolean}} Examined
 */

/**
 * The result for one zip or match.
 * @typedef {object} Checked
 * @property {string} name
 * @property {string[]} files
 * @property {"neutral" | "good" | "warn" | "bad" | null} tone Null if there is no verdict, and the headline says why.
 * @property {string} headline
 * @property {[string, string[]][]} findings
 * @property {string[]} notes
 * @property {boolean} is_against_nothing
 * @property {string | null} signer
 * @property {boolean} can_play
 * @property {Case | null} case
 */

/**
 * @typedef {object} Case
 * @property {string} tick
 * @property {string | null} time Null if this copy does not show the moment.
 * @property {string} moment_source
 * @property {string | null} subject
 * @property {string} subject_source
 * @property {boolean} is_claim Whether only the evidence that came with the recording says so.
 */

/** @typedef {{name: string, isOpening: boolean, done: number, total: number}} Progress */

/** One byte more than a key or evidence may have, so that the start of a longer file is not taken for all of it. */
const START_BYTES = (64 << 10) + 1;
const PROGRESS_MS = 100;

/**
 * @param {{name: string, blob: Blob}} file
 * @returns {Promise<Examined>}
 */
export async function examine({ name, blob }) {
  let bytes;
  try {
    bytes = new Uint8Array(await blob.slice(0, START_BYTES).arrayBuffer());
  } catch {
    return { kind: "refused", reason: "it cannot be read", is_secret: false };
  }
  const examined = JSON.parse(wasm.examine(name, bytes));
  return examined.kind === "vouchers" ? { ...examined, bytes } : examined;
}

/**
 * @param {{recordings: Recording[], vouchers: Voucher[]}} input
 * @param {(news: {progress: Progress} | {checked: Checked}) => void} tell
 */
export function check({ recordings, vouchers }, tell) {
  let toldAt = -Infinity;
  /** @type {(name: string, isOpening: boolean, done: number, total: number) => void} */
  const onProgress = (name, isOpening, done, total) => {
    if (performance.now() - toldAt < PROGRESS_MS) return;
    toldAt = performance.now();
    tell({ progress: { name, isOpening, done, total } });
  };
  const onChecked = (/** @type {string} */ json) => tell({ checked: JSON.parse(json) });
  return wasm.checkAll(recordings, vouchers, onProgress, onChecked);
}
