// A page that records with the installed package, and the native command to judge what it has stored.

import { spawnSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { BINARY, PAGE_HEAD, PROJECT } from "./package.js";

/** @import { Page } from "playwright-core" */

/** The path of a page that has the globals `reel`, `notices`, `start`, `play`, `stored` and `failure`. */
export const GAME = "game.html";

writeFileSync(
  join(PROJECT, GAME),
  `${PAGE_HEAD}<script type="module">
  import * as reel from "/node_modules/tickreel/record.js";
  const notices = [];
  /** Starts a recording at 10 ticks a second. */
  const start = (options) =>
    reel.startRecording({ game: "test", map: "box", tickRate: 10, onNotice: (n) => notices.push(n), ...options });
  /** Records each tick's number, and the number before it in keyframes, beside some bytes that do not compress. */
  function play(recorder, first, last, noiseBytes = 0) {
    const [count, noise] = [recorder.channel("count"), recorder.channel("noise", { encoding: "bytes" })];
    for (let tick = first; tick <= last; tick++) {
      recorder.advance(tick, (keyframe) => keyframe.put(count, tick - 1));
      recorder.record(count, tick);
      if (noiseBytes > 0) recorder.record(noise, crypto.getRandomValues(new Uint8Array(noiseBytes)));
    }
  }
  const stored = async (name) => (await reel.listDemos()).find((demo) => demo.name === name);
  /** How a call fails: its error's kind or else its class, and its message. */
  const failure = (call) => (async () => call())().then(() => "no error", (e) => (e.kind ?? e.name) + ": " + e.message);
  Object.assign(window, { reel, notices, start, play, stored, failure });
</script>`,
);

/**
 * Downloads stored demos into a new folder as a player would, and gives the path of the first.
 * @param {Page} page
 * @param {string[]} names
 */
export async function download(page, ...names) {
  const folder = mkdtempSync(join(PROJECT, "downloads-"));
  for (const name of names) {
    const started = page.waitForEvent("download");
    // The click keeps Chromium from holding back several downloads in a row.
    await page.mouse.click(1, 1);
    await page.evaluate((name) => /** @type {any} */ (window).reel.downloadDemo(name), name);
    await (await started).saveAs(join(folder, (await started).suggestedFilename()));
  }
  return join(folder, names[0]);
}

/**
 * The JSON lines that the native command prints.
 * @param {string[]} args
 * @returns {any[]}
 */
export function nativeJson(...args) {
  const { stdout, stderr, error } = spawnSync(BINARY, [...args, "--json"], { encoding: "utf8", maxBuffer: 1 << 28 });
  if (!stdout) throw error ?? new Error(`tickreel ${args.join(" ")} printed only: ${stderr}`);
  return stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/**
 * The native verdict on a demo, against evidence if there is some.
 * @param {string} path
 * @param {string} [evidence]
 */
export function verdict(path, evidence) {
  if (evidence === undefined) return nativeJson("verify", path)[0].verdict;
  writeFileSync(`${path}.json`, evidence);
  return nativeJson("verify", path, "--evidence", `${path}.json`)[0].verdict;
}

/**
 * The numbers that `play` has recorded, as the native command reads them.
 * @param {string} path
 */
export function counts(path) {
  return nativeJson("cat", path, "--channel", "count")
    .filter((line) => line.channel && !line.keyframe)
    .map((line) => line.json);
}

/**
 * @param {number} first
 * @param {number} last
 */
export function range(first, last) {
  return Array.from({ length: last - first + 1 }, (_, at) => first + at);
}

/**
 * All that the database holds, in the form of the golden file. It runs in a page.
 * @returns {Promise<{version: number, stores: Record<string, [any, any][]>}>}
 */
export async function dumpDatabase() {
  /** @type {(request: IDBRequest) => Promise<any>} */
  const answer = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  /** @type {IDBDatabase} */
  const database = await answer(indexedDB.open("tickreel"));
  /** @type {Record<string, [any, any][]>} */
  const stores = {};
  for (const name of Array.from(database.objectStoreNames)) {
    const store = database.transaction(name).objectStore(name);
    const [keys, values] = await Promise.all([answer(store.getAllKeys()), answer(store.getAll())]);
    const shown = (/** @type {any} */ value) =>
      value instanceof Uint8Array ? btoa(String.fromCharCode(...value)) : value;
    stores[name] = keys.map((/** @type {any} */ key, /** @type {number} */ at) => [key, shown(values[at])]);
  }
  database.close();
  return { version: database.version, stores };
}

/**
 * Makes the database from what `dumpDatabase` gave, without the package. It runs in a page.
 * @param {Awaited<ReturnType<typeof dumpDatabase>>} dump
 */
export async function loadDatabase({ version, stores }) {
  const request = indexedDB.open("tickreel", version);
  request.onupgradeneeded = () => {
    for (const [name, rows] of Object.entries(stores)) {
      const store = request.result.createObjectStore(name);
      for (const [key, value] of rows) {
        store.put(typeof value === "string" ? Uint8Array.from(atob(value), (byte) => byte.charCodeAt(0)) : value, key);
      }
    }
  };
  await new Promise((resolve) => (request.onsuccess = resolve));
  request.result.close();
}
