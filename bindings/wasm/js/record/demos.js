// The demos that this site has stored in the browser.

import * as wasm from "../../generated/record.js";
import { load } from "./load.js";
import { label } from "./values.js";

/** @import { StoredDemo } from "./types.js" */

/**
 * The demos that pages of this origin have stored, oldest first.
 * @returns {Promise<StoredDemo[]>}
 */
export async function listDemos() {
  await load();
  return JSON.parse(await wasm.listStored(), (key, value) => (key === "created" ? new Date(value) : value));
}

/**
 * A stored demo as a file, to play or upload. For a demo that is being recorded, this is what is stored so far. The
 * browser keeps a large file on disk, and not in the page's memory.
 * @param {string} name
 * @returns {Promise<File>}
 */
export async function openDemo(name) {
  await load();
  return wasm.openStored(label("name", name));
}

/**
 * Has the browser save a stored demo among the player's downloads. Call it when the player clicks.
 * @param {string} name
 * @returns {Promise<void>}
 */
export async function downloadDemo(name) {
  await load();
  await wasm.downloadStored(label("name", name));
}

/**
 * Deletes a stored demo, and gives whether there was one. It rejects if some tab is known to be recording it.
 * @param {string} name
 * @returns {Promise<boolean>}
 */
export async function deleteDemo(name) {
  await load();
  return wasm.deleteStored(label("name", name));
}

/**
 * Asks the browser not to evict this site's storage when the disk runs low, and gives whether it has agreed. Firefox
 * asks the player, so call this when they choose to keep a demo.
 * @returns {Promise<boolean>}
 */
export async function persistDemos() {
  await load();
  return wasm.persistStored();
}
