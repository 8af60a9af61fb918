// Starts the WebAssembly module that reads demos, on first use.

import packed from "../generated/read-packed.js";
import instantiate from "../generated/read.js";
import { compile } from "./unpack.js";

/** @type {Promise<unknown> | undefined} */
let started;

/** Once this has resolved, the exports of `generated/read.js` can be called. */
export async function load() {
  await (started ??= instantiate({ module_or_path: compile(packed) }));
}
