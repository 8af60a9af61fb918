// Starts the WebAssembly module that records, on first use.

import packed from "../../generated/record-packed.js";
import instantiate from "../../generated/record.js";
import { TickreelError } from "../error.js";
import { compile } from "../unpack.js";

/** @type {Promise<unknown> | undefined} */
let started;

/**
 * Once this has resolved, the exports of `generated/record.js` can be called.
 *
 * Node is refused here and not at the import, since a site that is rendered on a server imports its scripts there too.
 */
export async function load() {
  if (!("indexedDB" in globalThis)) {
    const message =
      "tickreel/record needs a browser, since it keeps demos in IndexedDB. In node, record through `tickreel host`.";
    throw new TickreelError("unsupported", message);
  }
  await (started ??= instantiate({ module_or_path: compile(packed) }));
}
