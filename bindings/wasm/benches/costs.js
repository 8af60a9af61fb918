// Measures the installed package: the CPU time of verifying against a native command's, and how much of an hour-long
// demo is fetched to open it by URL and seek.
//
//   scripts/web-package && node bindings/wasm/benches/costs.js NATIVE_COMMAND [--runs 5] [--minutes 60]
//
// It needs Linux, `zstd`, `python3` and the folder of traces that `REEL_TRACES` names. It exits with 1 if a target is missed.
// To compare with a command that has no `serve`, name one that has in `REEL_BINARY`.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync, statSync } from "node:fs";
import { createServer, request } from "node:http";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

import { median } from "../../../remote/web/player/numbers.js";
import { Desk } from "../../../tests/browser/support/desk.js";
import { importInstalled, serveProject } from "../tests/support/package.js";

const CPU_RATIO_MAX = 3.5;
const FETCHED_SHARE_MAX = 0.02;
/** The seconds between keyframes in a trace that has none, which is the recorder's default. */
const KEYFRAME_SECONDS = 10;
/** Linux gives CPU times in these units on every architecture that node runs on. */
const MS_A_JIFFY = 10;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string", default: "5" }, minutes: { type: "string", default: "60" } },
});
if (positionals.length !== 1 || !process.env.REEL_TRACES) throw new Error("give a native command, and set REEL_TRACES");
const command = resolve(positionals[0]);
const traces = process.env.REEL_TRACES;
/** @type {typeof import("tickreel")} */
const { open, verify } = await importInstalled("tickreel");

const desk = await Desk.create(process.env.REEL_BINARY ? resolve(process.env.REEL_BINARY) : command);
const plain = await serveProject({ "/demos/": desk.replays });
try {
  await desk.serve();
  console.log(`Each trace is repeated to ${values.minutes} minutes. CPU times are medians of ${values.runs} runs.\n`);
  console.log(
    "| Trace | MB | Native, ms | Package, ms | Ratio | Longest stall, ms | Fetched: serve | Fetched: static |",
  );
  console.log("|---|--:|--:|--:|--:|--:|--:|--:|");
  for (const file of readdirSync(traces).filter((name) => name.endsWith(".trace.zst"))) await measure(file);
} finally {
  plain.close();
  await desk.close();
}

/** @param {string} file */
async function measure(file) {
  const name = file.replace(".trace.zst", "");
  const path = record(join(traces, file), join(desk.replays, `${name}.reel`));
  const { size } = statSync(path);
  // The first run also compiles the module.
  await verifyHere(path);
  /** @type {number[][]} */
  const runs = [];
  for (let run = 0; run < Number(values.runs); run++) runs.push([verifyNatively(path), ...(await verifyHere(path))]);
  const [nativeMs, packageMs, stallMs] = [0, 1, 2].map((at) => median(runs.map((run) => run[at])) ?? NaN);
  const shares = [];
  for (const url of [`${desk.url}demos/${name}.reel`, `${plain.url}demos/${name}.reel`])
    shares.push((await fetched(url)) / size);
  const ratio = packageMs / nativeMs;
  const times = [nativeMs.toFixed(0), packageMs.toFixed(0), ratio.toFixed(2), stallMs.toFixed(0)];
  const cells = [name, (size / 1e6).toFixed(1), ...times, ...shares.map((share) => `${(share * 100).toFixed(2)}%`)];
  console.log(`| ${cells.join(" | ")} |`);
  if (ratio > CPU_RATIO_MAX || shares.some((share) => share >= FETCHED_SHARE_MAX)) process.exitCode = 1;
}

/**
 * Records a trace over and over, until the demo is long enough.
 * @param {string} trace
 * @param {string} path
 */
function record(trace, path) {
  const convert = (/** @type {string[]} */ ...flags) => {
    return execFileSync(join(traces, "to-jsonl"), [...flags, trace], { encoding: "utf8", maxBuffer: 1 << 30 }).trim();
  };
  const rate = Number(convert("--tick-rate"));
  const lines = convert().split("\n").map((line) => JSON.parse(line)); // prettier-ignore
  const [first, last] = [lines[0].tick, lines[lines.length - 1].tick];
  const hasKeyframes = lines.some((line) => line.keyframe);
  const rests = lines.map((line) => JSON.stringify({ ...line, tick: undefined }).slice(1));
  const end = Number(values.minutes) * 60 * rate;
  const rounds = [];
  for (let start = 0, keyframeAt = 0; start < end; start += last - first + 1) {
    let text = "";
    for (const [at, line] of lines.entries()) {
      const tick = start + line.tick - first;
      if (tick >= end) break;
      // Without keyframes, a seek has to play from the start.
      if (!hasKeyframes && tick >= keyframeAt) {
        text += `{"tick":${tick},"keyframe":true,${rests[at]}\n`;
        keyframeAt = tick + KEYFRAME_SECONDS * rate;
      }
      text += `{"tick":${tick},${rests[at]}\n`;
    }
    rounds.push(Buffer.from(text));
  }
  execFileSync(command, ["record", path, "--tick-rate", String(rate)], { input: Buffer.concat(rounds), stdio: "pipe" });
  return path;
}

/**
 * The command's CPU time. It runs often enough for the system's coarse count not to matter.
 * @param {string} path
 */
function verifyNatively(path) {
  const childrenMs = () => {
    const [user, system] = readFileSync("/proc/self/stat", "utf8").replace(/.*\) /, "").split(" ").slice(13, 15);
    return (Number(user) + Number(system)) * MS_A_JIFFY;
  };
  const before = childrenMs();
  let runs = 0;
  for (; childrenMs() - before < 30 * MS_A_JIFFY; runs++) execFileSync(command, ["verify", path], { stdio: "ignore" });
  return (childrenMs() - before) / runs;
}

/**
 * The CPU time of all this process's threads, and the longest time for which no timer could run.
 * @param {string} path
 */
async function verifyHere(path) {
  let ranAt = performance.now();
  let stallMs = 0;
  const watch = () => {
    stallMs = Math.max(stallMs, performance.now() - ranAt);
    ranAt = performance.now();
  };
  const timer = setInterval(watch, 5);
  const before = process.cpuUsage();
  const { verdict } = await verify(path);
  const { user, system } = process.cpuUsage(before);
  watch();
  clearInterval(timer);
  if (verdict !== "whole") throw new Error(`${path} is ${verdict}`);
  return [(user + system) / 1000, stallMs];
}

/**
 * The bytes that come from the server, headers included, to open a demo and show the tick at two thirds of it.
 * @param {string} url
 */
async function fetched(url) {
  const target = new URL(url);
  /** @type {import("node:net").Socket[]} */
  const sockets = [];
  const counter = createServer(({ url, method, headers }, response) => {
    const onward = request(new URL(url ?? "", target), { method, headers, agent: false }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    onward.on("socket", (socket) => sockets.push(socket)).end();
  });
  await once(counter.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (counter.address());
  const demo = await open(`http://127.0.0.1:${port}${target.pathname}`);
  const player = demo.play();
  const tick = Math.floor((Number(demo.lastTick) * 2) / 3) - 1;
  player.seek(tick);
  for await (const event of player.catchUp()) void event;
  if (player.tick !== tick) throw new Error(`the seek ended at tick ${player.tick}`);
  // What is being read ahead counts too.
  await Promise.all(sockets.filter((socket) => !socket.closed).map((socket) => once(socket, "close")));
  demo.close();
  counter.close().closeAllConnections();
  return sockets.reduce((sum, socket) => sum + socket.bytesRead, 0);
}
