// Measures a server's steps with and without the mod, and with the recording's disk frozen. Run by `.ci/luanti --bench`.

import assert from "node:assert/strict";
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { payloads, Server } from "./support/server.js";

const PLAYERS = 32;
const ROUNDS = Number(process.env.REEL_ROUNDS ?? 3);
const FROZEN_MS = 10_000;
/** Measured after the thaw, while the recorder catches up. */
const AFTER_MS = 3000;
/** The engine's default `dedicated_server_step`. */
const STEP_MS = 90;

/** A mod that writes to the same disk in its step, which shows that the freeze can stop a server and that it is seen. */
const WRITER = `
  local folder = core.get_worldpath() .. "/replays"
  core.mkdir(folder)
  local file = assert(io.open(folder .. "/plain.txt", "w"))
  core.register_globalstep(function() file:close() file = assert(io.open(folder .. "/plain.txt", "a")) end)`;

const SETUPS = [
  { name: "without the mod", withoutMod: true, freezes: false, rounds: ROUNDS },
  { name: "with the mod", withoutMod: false, freezes: false, rounds: ROUNDS },
  { name: "with the mod, disk frozen", withoutMod: false, freezes: true, rounds: ROUNDS },
  { name: "a mod that opens a file, disk frozen", withoutMod: true, freezes: true, after: WRITER, rounds: 1 },
].map((setup) => ({ ...setup, intervals: /** @type {number[]} */ ([]), work: /** @type {number[]} */ ([]) }));

const stopwatch = await readFile(join(import.meta.dirname, "support/stopwatch.lua"), "utf8");

/**
 * @param {Server} server
 * @param {(typeof SETUPS)[number]} setup
 */
async function measure(server, setup) {
  const bots = [];
  for (let index = 0; index < PLAYERS; index++) {
    const bot = await server.join(index ? `player${index}` : "admin");
    bot.follow((seconds) => ({
      x: 8 * Math.cos(index + seconds / 2),
      y: 0,
      z: 8 * Math.sin(index + seconds / 2),
      yaw: 30 * seconds,
    }));
    bots.push(bot);
  }
  // The joins' traffic and the map's generation end in this time.
  await sleep(3000);
  const size = async () => (setup.withoutMod ? 0 : (await stat(await server.match())).size);
  await server.lua("take_steps()");
  if (setup.freezes) await server.setDisk("frozen");
  let firstSize = 0;
  for (let second = 0; second < FROZEN_MS / 1000; second++) {
    bots[second].say(second === 0 ? "a line of chat" : `second ${second}`);
    if (second === 2) bots[0].say(`/kick player${PLAYERS - 1}`);
    if (second === 1) firstSize = await size();
    await sleep(1000);
  }
  const grown = (await size()) - firstSize;
  await server.setDisk("well");
  await sleep(AFTER_MS);
  const { intervals, work } = await server.lua("return take_steps()");
  setup.intervals.push(...intervals);
  setup.work.push(...work);
  await server.stop();
  if (setup.withoutMod) return "";

  await server.verify();
  const lines = await server.lines();
  assert.equal(payloads(lines, "chat").length, FROZEN_MS / 1000);
  assert.ok(payloads(lines, "positions").length > intervals.length);
  assert.ok((await server.cases())[0].evidence);
  if (!setup.freezes) return `the demo grew by ${grown} bytes`;
  assert.equal(grown, 0, "the demo grew on a frozen disk");
  const calls = (await readFile(server.diskCalls, "utf8"))
    .trim()
    .split("\n")
    .map((line) => line.split(" "));
  const longest = Math.max(...calls.map(([, ms]) => Number(ms)));
  assert.ok(longest > 0.8 * FROZEN_MS, `no call hung for longer than ${longest} ms`);
  assert.ok(
    calls.every(([, , thread]) => thread.startsWith("tickreel")),
    `one of the game's threads hung: ${calls}`,
  );
  return `${calls.length} calls of the recorder's threads hung for up to ${longest} ms; the demo and the kick's evidence are whole`;
}

for (let round = 0; round < ROUNDS; round++) {
  for (const setup of SETUPS.filter(({ rounds }) => round < rounds)) {
    let close = async () => {};
    try {
      const options = { withoutMod: setup.withoutMod, after: setup.after, before: stopwatch, faultyDisk: true };
      const server = await Server.start({ after: (given) => (close = given) }, options);
      console.log(`round ${round + 1}, ${setup.name}: ${(await measure(server, setup)) || "done"}`);
    } finally {
      await close();
    }
  }
}

/**
 * @param {number[]} values
 * @param {number} share
 */
const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];

console.log(`\nMilliseconds from one step to the next, and in all mods' step callbacks, with ${PLAYERS} players:\n`);
console.log(
  "| Server | Steps | p50 | p99 | Longest | In mods, p50 | In mods, longest |\n|---|--:|--:|--:|--:|--:|--:|",
);
for (const { name, intervals, work } of SETUPS) {
  const steps = [0.5, 0.99, 1].map((share) => quantile(intervals, share).toFixed(1));
  const inMods = [0.5, 1].map((share) => quantile(work, share).toFixed(2));
  console.log(`| ${[name, intervals.length, ...steps, ...inMods].join(" | ")} |`);
}

const [without, , frozen, writer] = SETUPS.map(({ intervals }) => intervals);
assert.ok(quantile(writer, 1) > 0.9 * FROZEN_MS, "the freeze does not stop a mod that uses the disk");
assert.ok(
  quantile(frozen, 0.99) <= 1.1 * quantile(without, 0.99),
  "the 99th percentile is over 1.1 times that without the mod",
);
assert.ok(
  quantile(frozen, 1) <= quantile(without, 1) + STEP_MS,
  "the longest step is over a step longer than without the mod",
);
