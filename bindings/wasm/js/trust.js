// Turns the evidence, hash and public keys that the user trusts into what `src/trust.rs` takes.

import { bytesOf, hasTag, isBlob, wrongType } from "./arguments.js";
import { TickreelError } from "./error.js";

/**
 * Text as it was pasted, or the file that it was saved in.
 * @typedef {string | Blob | ArrayBuffer | ArrayBufferView} TextOrFile
 */

/**
 * What to check a demo against. Take it from a place that you trust, never from whoever gave you the demo.
 * @typedef {object} Trust
 * @property {TextOrFile | object} [evidence] The demo must hold what this evidence names. It may be parsed already.
 * @property {TextOrFile} [finalHash] The demo must be sealed with this hash.
 * @property {TextOrFile | readonly TextOrFile[]} [publicKey] The demo must be signed with this key, or one of these.
 */

/**
 * The bytes of each value. It can be posted to a worker.
 * @typedef {object} Trusted
 * @property {Uint8Array} [evidence]
 * @property {Uint8Array} [finalHash]
 * @property {{name: string, bytes: Uint8Array}[]} publicKeys The name is empty for a key that was given as text.
 */

/** Evidence takes about 1 KB. The limit keeps a demo that was given by mistake out of memory. */
const BYTES_MAX = 1 << 20;

/**
 * @param {Trust} trust
 * @returns {Promise<Trusted>}
 */
export async function toTrusted({ evidence, finalHash, publicKey }) {
  const keys = publicKey === undefined ? [] : Array.isArray(publicKey) ? publicKey : [publicKey];
  // No signer is among no keys, while checking against nothing would accept any.
  if (publicKey !== undefined && keys.length === 0) throw new TypeError("publicKey is an empty list");
  const publicKeys = keys.map(async (key) => ({ bytes: await read("publicKey", key), name: key.name ?? "" }));
  return {
    publicKeys: await Promise.all(publicKeys),
    finalHash: finalHash === undefined ? undefined : await read("finalHash", finalHash),
    evidence:
      evidence === undefined
        ? undefined
        : await read("evidence", hasTag(evidence, "Object") ? JSON.stringify(evidence) : evidence),
  };
}

/**
 * @param {string} name
 * @param {unknown} value
 */
async function read(name, value) {
  const source = typeof value === "string" ? new TextEncoder().encode(value) : isBlob(value) ? value : bytesOf(value);
  if (!source) throw wrongType(name, "a string, a File, a Blob or bytes", value);
  if ((isBlob(source) ? source.size : source.length) > BYTES_MAX) {
    throw new TickreelError("bad_trust", `${name}: it has more than ${BYTES_MAX >> 20} MiB, so it is something else`);
  }
  return isBlob(source) ? new Uint8Array(await source.arrayBuffer()) : source;
}
