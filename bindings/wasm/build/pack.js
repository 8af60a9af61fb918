// Packs bytes into the text that `js/unpack.js` takes.

import { execFileSync } from "node:child_process";

/**
 * @param {string | Uint8Array} bytes
 * @param {boolean} isQuick Whether the size does not matter.
 */
export function pack(bytes, isQuick) {
  // Unpacking takes as much memory as the dictionary, and one of this size holds a whole module.
  const flags = ["--check=crc32", `--lzma2=preset=${isQuick ? 0 : 6},dict=2MiB`];
  return execFileSync("xz", flags, { input: bytes, maxBuffer: Infinity }).toString("base64");
}
