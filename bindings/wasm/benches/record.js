// The longest pause that recording causes on a page's main thread, and its share of that thread's time.
// Usage: scripts/web-package && node bindings/wasm/benches/record.js
//
// Times are the thread's CPU time from Chromium's trace, so that other programs on the machine count for little.

/* global start, notices */

import { launch } from "../../../tests/browser/support/browser.js";
import { serveProject } from "../tests/support/package.js";
import { GAME } from "../tests/support/recording.js";

/** Long enough for two keyframes after the first. */
const SECONDS = 21;
const GAMES = [
  { players: 16, recordBytes: 200, keyframeBytes: 50_000 },
  { players: 64, recordBytes: 4000, keyframeBytes: 1_000_000 },
];

const [site, browser] = await Promise.all([serveProject(), launch()]);
try {
  for (const game of GAMES) {
    const page = await browser.newPage();
    await page.goto(site.url + GAME);
    await page.evaluate(prepare, game);
    await browser.startTracing(page, { categories: ["disabled-by-default-devtools.timeline"] });
    await page.evaluate((seconds) => /** @type {any} */ (window).run(seconds), SECONDS);
    const { traceEvents } = JSON.parse(String(await browser.stopTracing()));
    await page.close();
    const times = mainThreadMs(traceEvents).sort((a, b) => b - a);
    const share = times.reduce((sum, time) => sum + time) / (SECONDS * 10);
    console.log(`${game.players} players, ${game.recordBytes} B a tick, keyframes of ${game.keyframeBytes / 1000} KB:`);
    console.log(
      `  longest tasks ${times
        .slice(0, 5)
        .map((time) => time.toFixed(1))
        .join(", ")} ms; ${share.toFixed(1)}% of the thread`,
    );
  }
} finally {
  await browser.close();
  site.close();
}

/**
 * The CPU time of each task of the page's main thread.
 * @param {{name: string, pid: number, tid: number, tdur?: number, args: {name?: string}}[]} events
 */
function mainThreadMs(events) {
  const threads = events.filter((event) => event.name === "thread_name" && event.args.name === "CrRendererMain");
  const tasks = events.filter((event) => event.name === "RunTask" && threads.some(({ tid }) => tid === event.tid));
  return tasks.map((task) => (task.tdur ?? 0) / 1000);
}

/**
 * Starts a recording in the page, and defines `run`, a game at 60 Hz that does nothing but record.
 * @param {typeof GAMES[number]} game
 */
async function prepare({ players, recordBytes, keyframeBytes }) {
  // Four bits of noise in each byte compress to about half.
  const noise = Uint8Array.from({ length: 8 << 20 }, () => Math.random() * 16);
  const recorder = await start({ tickRate: 60 });
  const world = recorder.channel("world", { encoding: "bytes" });
  const some = (/** @type {number} */ length) =>
    noise.subarray(Math.random() * (noise.length - length)).subarray(0, length);
  /** @type {any} */ (window).run = async (/** @type {number} */ seconds) => {
    const began = performance.now();
    for (let tick = 0; tick < seconds * 60; tick++) {
      await new Promise((wake) => setTimeout(wake, began + (tick * 1000) / 60 - performance.now()));
      recorder.advance(tick, (keyframe) => keyframe.put(world, some(keyframeBytes)));
      recorder.record(world, some(recordBytes));
      recorder.positions(
        Array.from({ length: players }, (_, id) => ({ id, x: id + tick / 50, y: Math.sin(id + tick / 90), yaw: 1 })),
      );
      if (tick === (seconds - 5) * 60) recorder.saveClip();
    }
    await recorder.finish();
    if (notices.length > 0) throw new Error(notices[0].message);
  };
}
