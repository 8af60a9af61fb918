// Turns what the user has into what `src/input.rs` takes.

import { bytesOf, hasTag, isBlob, wrongType } from "./arguments.js";

/**
 * A demo or an export's zip, held by the caller.
 * @typedef {Blob | ArrayBuffer | ArrayBufferView} Data
 */

/**
 * A demo, an export's zip, or the parts of one match.
 *
 * A string is a URL, which in a browser may be relative. In node, a string that does not start with `http://` or
 * `https://` is a path. Parts that are `File`s are put in order by their names; others must be given in order.
 * @typedef {string | URL | Data | Iterable<Data> | ArrayLike<Data>} Input
 */

/**
 * A URL, or else files with their names. It can be posted to a worker.
 * @typedef {object} Given
 * @property {string} [url]
 * @property {string[]} [names]
 * @property {Blob[]} [blobs]
 * @property {string} [named] The file that the user named, if the others were found beside it.
 */

const WANTED = "a URL, a File, a Blob, bytes, or a list of files";

/**
 * @param {Input} input
 * @returns {Given}
 */
export function toGiven(input) {
  if (typeof input === "string" || hasTag(input, "URL")) return { url: absolute(String(input)) };
  const isList = typeof input === "object" && input !== null && (Symbol.iterator in input || "length" in input);
  const files = isList && !bytesOf(input) ? Array.from(/** @type {Iterable<unknown>} */ (input)) : [input];
  if (files.length === 0) throw new TypeError("the list of files is empty");
  const blobs = files.map((file) => {
    if (isBlob(file)) return file;
    const bytes = /** @type {Uint8Array<ArrayBuffer> | undefined} */ (bytesOf(file));
    // A Blob cannot be made from shared memory.
    if (bytes) return new Blob([hasTag(bytes.buffer, "SharedArrayBuffer") ? bytes.slice() : bytes]);
    throw isList ? wrongType("each part", "a File, a Blob or bytes", file) : wrongType("the demo", WANTED, file);
  });
  const unnamed = (/** @type {number} */ at) => (at === 0 ? "demo.reel" : `demo.part${at + 1}.reel`);
  return { blobs, names: blobs.map((blob, at) => /** @type {Partial<File>} */ (blob).name || unnamed(at)) };
}

/** @param {string} url */
function absolute(url) {
  // An empty URL would stand for the page itself.
  if (url.trim() === "") throw new TypeError("the demo's URL is empty");
  let parsed;
  try {
    parsed = new URL(url, globalThis.document?.baseURI ?? globalThis.location?.href);
  } catch {
    // The URL is not repeated, since its query may hold a token.
    throw new TypeError("the demo's URL is not valid");
  }
  if (["http:", "https:"].includes(parsed.protocol)) return parsed.href;
  throw new TypeError(`the demo's URL must start with http: or https:, not ${parsed.protocol}; or pass a File or Blob`);
}
