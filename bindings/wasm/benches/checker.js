// The checker's size, and its time, memory and longest task on a large demo, bare and in a zip. It needs Linux.
// Usage, after scripts/web-package: REEL_BINARY=tickreel node bindings/wasm/benches/checker.js [MEGABYTES]
//
// Memory is the sum over all of Chromium's processes of their resident anonymous and shared memory, read from /proc every
// 20 ms. Its growth counts from the loaded, empty page. So it has the worker, its WebAssembly memory and its compiled
// code, and the browser's own buffers for reading the file. It leaves out files that are mapped or cached.

import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { stat } from "node:fs/promises";
import { join } from "node:path";

import { launch } from "../../../tests/browser/support/browser.js";
import { Desk } from "../../../tests/browser/support/desk.js";
import { matchTicks } from "../../../tests/browser/support/game.js";
import { CHECKER, Checker, pack } from "../tests/support/checker.js";

const SECONDS = 3600;
const RATE = 16;
const bytes = Number(process.argv[2] ?? 500) * 1e6;

/** An hour of eight players, which is filled up with records that do not compress. */
function* lines() {
  let tick = 0;
  for (const own of matchTicks({ seconds: SECONDS, rate: RATE })) {
    yield* own;
    yield {
      tick: tick++,
      channel: "state",
      base64: randomBytes(Math.round(bytes / SECONDS / RATE)).toString("base64"),
    };
  }
}

/** @param {number[]} processes */
function residentMib(processes) {
  let kib = 0;
  for (const id of processes) {
    try {
      for (const [, size] of readFileSync(`/proc/${id}/status`, "utf8").matchAll(/^Rss(?:Anon|Shmem):\s+(\d+)/gm)) {
        kib += Number(size);
      }
    } catch {
      // The process has ended.
    }
  }
  return kib / 1024;
}

/**
 * @param {string} file
 * @param {string} key
 */
async function measure(file, key) {
  const browser = await launch();
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(600_000);
    const checker = await Checker.open(page);
    const session = await browser.newBrowserCDPSession();
    const list = async () => (await session.send("SystemInfo.getProcessInfo")).processInfo.map(({ id }) => id);
    await page.evaluate(() => {
      const longest = { ms: 0 };
      Object.assign(window, { longest });
      new PerformanceObserver((tasks) => {
        for (const task of tasks.getEntries()) longest.ms = Math.max(longest.ms, task.duration);
      }).observe({ type: "longtask" });
    });
    let processes = await list();
    const baseMib = residentMib(processes);
    let peakMib = baseMib;
    const timers = [
      setInterval(() => (peakMib = Math.max(peakMib, residentMib(processes))), 20),
      setInterval(async () => (processes = await list().catch(() => processes)), 500),
    ];
    let start = 0;
    const phase = async () => {
      const ms = Number(await page.evaluate("longest.ms"));
      const result = {
        seconds: Math.round((performance.now() - start) / 100) / 10,
        "growth, MiB": Math.round(peakMib - baseMib),
        "longest task, ms": ms || "under 50",
      };
      start = performance.now();
      return result;
    };
    await checker.choose(key);
    await checker.trust();
    start = performance.now();
    await checker.choose(file);
    const [{ headline, tone }] = await checker.verdicts();
    if (tone !== "good") throw new Error(`the verdict is: ${headline}`);
    const checked = await phase();
    await page.locator('tickreel-player[data-state="complete"]').waitFor();
    const played = await phase();
    timers.forEach(clearInterval);
    return [checked, played];
  } finally {
    await browser.close();
  }
}

console.log(`The checker has ${(await stat(CHECKER)).size} bytes.`);
const desk = await Desk.create();
try {
  const key = join(desk.folder, "server.key");
  await desk.run("keygen", key);
  const oneFile = ["--replay-part-mib", "4096", "--replay-part-minutes", "120"];
  const demo = join(desk.replays, await desk.record("bench", lines(), "--replay-key-file", key, ...oneFile));
  console.log(`The demo has ${(await stat(demo)).size} bytes.`);
  /** @type {Record<string, object>} */
  const rows = {};
  for (const [name, file] of [
    ["demo", demo],
    ["zip", pack(join(desk.folder, "export.zip"), [demo])],
  ]) {
    [rows[`${name}: to the verdict`], rows[`${name}: on to the whole timeline`]] = await measure(file, `${key}.pub`);
  }
  console.table(rows);
} finally {
  await desk.close();
}
