// Verifying, with the same verdict, words and JSON as `tickreel verify`.

import * as wasm from "../generated/read.js";
import { checkOptional, checkOptions, checkSignal } from "./arguments.js";
import { load } from "./load.js";
import { locate } from "./locate.js";
import { toTrusted } from "./trust.js";

/** @import { Input } from "./input.js" */
/** @import { Trust } from "./trust.js" */

/**
 * @typedef {object} Progress
 * @property {number} doneBytes
 * @property {number} totalBytes
 */

/** @typedef {Trust & {onProgress?: (progress: Progress) => void, signal?: AbortSignal}} VerifyOptions */

/**
 * Whether a demo is genuine and complete. Its texts may quote the demo, so show them as text and never as HTML.
 * @typedef {object} Report
 * @property {"whole" | "unfinished" | "incomplete" | "failed" | "damaged" | (string & {})} verdict
 * @property {"good" | "neutral" | "caution" | "bad"} tone Green, grey, amber or red. A whole demo is only `neutral` if
 *   nothing was given to check it against, since anyone could have made it.
 * @property {string} headline The verdict in one line.
 * @property {{label: string, lines: string[]}[]} findings What is intact, what is missing and what vouches for it.
 * @property {string} json The line that `tickreel verify --json` prints.
 */

/**
 * Checks every byte of a demo, an export or a match in parts, and compares it with what you trust.
 *
 * Damage and failed checks are in the report. It rejects only if there is no verdict, as for a file that is no demo.
 * @param {Input} input
 * @param {VerifyOptions} [options]
 * @returns {Promise<Report>}
 */
export async function verify(input, options = {}) {
  checkOptions(options, ["evidence", "finalHash", "publicKey", "onProgress", "signal"]);
  const { onProgress, signal } = options;
  checkOptional("onProgress", onProgress, "function");
  checkSignal(signal);
  const [given, trusted] = await Promise.all([locate(input), toTrusted(options), load()]);
  /** @type {(doneBytes: number, totalBytes: number) => void} */
  const report = (doneBytes, totalBytes) => {
    onProgress?.({ doneBytes, totalBytes });
    signal?.throwIfAborted();
  };
  return JSON.parse(await wasm.verify(given, trusted, report, signal));
}
