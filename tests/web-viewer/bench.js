// Measures the size of the arena's web viewer, and how soon a link shows its first picture. Run it with
//
//   .ci/web-viewer --bench target/release/tickreel
//
// The desk serves both the viewer and the demo on loopback, and Chromium draws on the processor.

import { stat } from "node:fs/promises";
import { join } from "node:path";

import { median } from "../../remote/web/player/numbers.js";
import { Desk } from "../browser/support/desk.js";
import { VIEWERS, VIEWPORT, Viewer, launchWithWebGl, recordArena, until } from "./support.js";

const LOADS = 3;

const folder = join(VIEWERS, "arena-viewer");
for (const [coding, ending] of [
  ["raw", ""],
  ["gzip", ".gz"],
  ["brotli", ".br"],
]) {
  const files = await Promise.all(["viewer_bg.wasm", "viewer.js"].map((name) => stat(join(folder, name + ending))));
  console.log(`${coding}: ${(files.reduce((sum, { size }) => sum + size, 0) / 1e6).toFixed(2)} MB`);
}

const desk = await Desk.create();
try {
  const match = await recordArena(desk, desk.replays);
  await desk.serve("--web-viewer", folder);
  const [arrivals, pictures] = /** @type {number[][]} */ ([[], []]);
  for (let load = 0; load < LOADS; load++) {
    // A new browser has cached neither the compiled module nor a shader.
    const browser = await launchWithWebGl();
    try {
      const page = await browser.newPage({ viewport: { ...VIEWPORT, height: 760 } });
      const start = performance.now();
      await page.goto(`${desk.url}view/${match.path}?tick=5000`);
      const frame = await until("the frame", () => page.frames().find((frame) => frame.url().includes("/viewers/")));
      const viewer = new Viewer(page, frame);
      await viewer.pausedTick();
      arrivals.push(performance.now() - start);
      await viewer.shows("redTeam", await viewer.stage());
      pictures.push(performance.now() - start);
    } finally {
      await browser.close();
    }
  }
  const seconds = (/** @type {number[]} */ times) => `${((median(times) ?? NaN) / 1000).toFixed(1)} s`;
  console.log(`at the link's tick after ${seconds(arrivals)} (median of ${LOADS} cold loads)`);
  console.log(`players in a screenshot after ${seconds(pictures)}`);
} finally {
  await desk.close();
}
