// Where an input's files are. `node.js` adds paths, so that no other script imports anything of node.

import { toGiven } from "./input.js";

/** @import { Given, Input } from "./input.js" */

/** @type {((input: Input) => Promise<Given | undefined>) | undefined} */
let findOnDisk;

/** @param {typeof findOnDisk} find It gives undefined for an input that is no path. */
export function acceptPaths(find) {
  findOnDisk = find;
}

/**
 * Bytes are copied before this returns, so the caller may change them.
 * @param {Input} input
 * @returns {Promise<Given>}
 */
export async function locate(input) {
  const isText = typeof input === "string" || input instanceof URL;
  return (isText && (await findOnDisk?.(input))) || toGiven(input);
}
