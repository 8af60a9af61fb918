// The worker in which the checker and the embedded player read demos, so that their page never freezes. The build makes
// one classic script of it, since a page from a disk can start no other kind. `background.js` is its other end.

import instantiate from "../../generated/read.js";
import { TickreelError } from "../error.js";
import { compile } from "../unpack.js";
import * as check from "./check.js";
import * as watch from "./watch.js";

/** @typedef {typeof METHODS} Methods */

const METHODS = { ...check, ...watch };

/** @type {Promise<unknown> | undefined} */
let started;

// The first message is the packed module. Each later one is a call.
onmessage = async ({ data }) => {
  if (typeof data === "string") return void (started = instantiate({ module_or_path: compile(data) }));
  const { id, method, input } = data;
  try {
    await started;
    const call = /** @type {Function} */ (METHODS[/** @type {keyof Methods} */ (method)]);
    postMessage({ id, value: await call(input, (/** @type {unknown} */ news) => postMessage({ id, news })) });
  } catch (error) {
    const kind = error instanceof TickreelError ? error.kind : "internal";
    postMessage({ id, error: { kind, message: error instanceof Error ? error.message : String(error) } });
  }
};
