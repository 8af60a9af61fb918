// Measures how soon a link into a long match shows its first picture, and the page's memory while it plays.
//
//   node tests/browser/bench.js target/release/tickreel [--minutes 60] [--rate 64] [--play-seconds 120]
//
// It exits with 1 if a target is missed. Recording the match takes a few minutes.

import { stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

import { median } from "../../remote/web/player/numbers.js";
import { launch } from "./support/browser.js";
import { Desk } from "./support/desk.js";
import { matchLines } from "./support/game.js";
import { Watch } from "./support/watch.js";

const PLAYERS = 64;
const LINKS = 5;
const FIRST_PICTURE_MS_MAX = 1000;
const FETCHED_BYTES_MAX = 2e6;
const MEMORY_SAMPLES = 12;
/**
 * Memory is flat if the last third of the samples is at most this much above the first. Samples differ by about a
 * tenth, with the windows that are loaded ahead. Keeping every window would take several times as much.
 */
const MEMORY_GROWTH_MAX = 1.2;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    minutes: { type: "string", default: "60" },
    rate: { type: "string", default: "64" },
    "play-seconds": { type: "string", default: "120" },
  },
});
const seconds = Number(values.minutes) * 60;
const rate = Number(values.rate);

const desk = await Desk.create(positionals[0]);
const browser = await launch();
try {
  console.log(`Recording ${values.minutes} minutes of ${PLAYERS} players at ${rate} ticks a second`);
  const path = await desk.record("bench", matchLines({ seconds, rate, players: PLAYERS }));
  console.log(`The demo's first file has ${megabytes((await stat(join(desk.replays, path))).size)}`);
  await measureLinks(path);
  await measurePlaying(path);
} finally {
  await Promise.all([browser.close(), desk.close()]);
}

/**
 * Opens each link in a browser with an empty cache, on a server that has just started and has read nothing.
 * @param {string} path
 */
async function measureLinks(path) {
  // The browser's first page also pays for starting its processes and finding its fonts, which a viewer's has done.
  await desk.serve();
  await (await browser.newPage()).goto(desk.url);
  const results = [];
  for (let link = 0; link < LINKS; link++) {
    await desk.stop();
    await desk.serve();
    const tick = Math.floor(((link + 0.5) / LINKS) * seconds * rate);
    const result = await firstPicture(`${desk.url}watch/${path}?tick=${tick}&player=p7`);
    console.log(`tick ${tick}: first picture after ${result.ms.toFixed(0)} ms and ${megabytes(result.bytes)}`);
    results.push(result);
  }
  const slowest = Math.max(...results.map(({ ms }) => ms));
  const largest = Math.max(...results.map(({ bytes }) => bytes));
  const typical = median(results.map(({ ms }) => ms))?.toFixed(0);
  judge(`first picture: median ${typical} ms, slowest ${slowest.toFixed(0)} ms`, slowest < FIRST_PICTURE_MS_MAX);
  judge(`fetched by then: at most ${megabytes(largest)}`, largest < FETCHED_BYTES_MAX);
}

/**
 * The time from the start of the navigation to the frame after the first picture, and all bytes received by then.
 * @param {string} url
 * @returns {Promise<{ms: number, bytes: number}>}
 */
async function firstPicture(url) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  await page.addInitScript(() => {
    const observer = new MutationObserver(() => {
      if (!document.querySelector('tickreel-player[data-state]:not([data-state="loading"])')) return;
      observer.disconnect();
      requestAnimationFrame(() => performance.mark("picture"));
    });
    observer.observe(document, { subtree: true, attributeFilter: ["data-state"] });
  });
  await page.goto(url);
  await page.waitForFunction(() => performance.getEntriesByName("picture").length > 0, null, { polling: 250 });
  const result = await page.evaluate(() => {
    const ms = performance.getEntriesByName("picture")[0].startTime;
    const requests = performance.getEntries().filter((entry) => entry instanceof PerformanceResourceTiming);
    const before = requests.filter((request) => request.responseEnd <= ms);
    return { ms, bytes: before.reduce((sum, request) => sum + request.transferSize, 0) };
  });
  await page.close();
  return result;
}

/** @param {string} path */
async function measurePlaying(path) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  page.setDefaultTimeout(600_000);
  const opened = performance.now();
  const watch = await Watch.open(page, `${desk.url}watch/${path}?player=p7`);
  console.log(
    `The whole match's graphs and log were there after ${((performance.now() - opened) / 1000).toFixed(1)} s`,
  );
  for (const key of [">", ">", ">", "Space"]) await page.keyboard.press(key);
  const tools = await page.context().newCDPSession(page);
  const samples = [];
  // Playback must not reach the end, where the page would hold less.
  const playMs = Math.min(Number(values["play-seconds"]), seconds / 12) * 1000;
  for (let sample = 0; sample < MEMORY_SAMPLES; sample++) {
    await sleep(playMs / MEMORY_SAMPLES);
    await tools.send("HeapProfiler.collectGarbage");
    // Positions are in typed arrays, whose storage is outside the heap.
    const { usedSize, backingStorageSize, embedderHeapUsedSize } = await tools.send("Runtime.getHeapUsage");
    const { nodes } = await tools.send("Memory.getDOMCounters");
    const bytes = usedSize + backingStorageSize + embedderHeapUsedSize;
    samples.push(bytes);
    console.log(`${((await watch.tick()) / rate).toFixed(0)} s played at 8x: ${megabytes(bytes)}, ${nodes} DOM nodes`);
  }
  const third = MEMORY_SAMPLES / 3;
  const [early = 0, late = 0] = [median(samples.slice(0, third)), median(samples.slice(-third))];
  // A page that stands still would be flat too.
  judge("playback kept to at least half its speed", (await watch.tick()) / rate > (4 * playMs) / 1000);
  judge(`memory while playing: ${megabytes(early)} early, ${megabytes(late)} late`, late <= early * MEMORY_GROWTH_MAX);
}

/**
 * @param {string} finding
 * @param {boolean} met
 */
function judge(finding, met) {
  console.log(`${met ? "met" : "MISSED"}: ${finding}`);
  if (!met) process.exitCode = 1;
}

/** @param {number} bytes */
function megabytes(bytes) {
  return `${(bytes / 1e6).toFixed(2)} MB`;
}
