// Opens a demo many times, and prints how large WebAssembly's memory has become after each way of letting go of it.

import { setTimeout as turn } from "node:timers/promises";

import { open, verify } from "tickreel";

/** @type {WebAssembly.Memory} */
let memory;
const { instantiate } = WebAssembly;
WebAssembly.instantiate = async (module, imports) => {
  const instance = await instantiate(module, imports);
  // The module that unpacks ours is given as bytes.
  if (module instanceof WebAssembly.Module) memory = instance.exports.memory;
  return instance;
};

/**
 * Leaves a demo with a player and a reader in the middle of their work, and hands them to `letGo`.
 * @param {number} rounds
 * @param {(objects: any[]) => unknown} letGo
 */
async function churn(rounds, letGo) {
  const use = async () => {
    const demo = await open(process.argv[2]);
    const [player, entries] = [demo.play(), demo.read()];
    await Promise.all([player.catchUp().next(), entries.next(), verify(process.argv[2])]);
    await letGo([demo, player, entries]);
  };
  for (let round = 0; round < rounds; round++) await use();
  return memory.buffer.byteLength >> 16;
}

/** Collects what earlier rounds have dropped. Finalizers run in tasks of their own. */
async function collect() {
  globalThis.gc();
  for (let task = 0; task < 4; task++) await turn();
}

const held = [];
const warm = await churn(4, collect);
const dropped = await churn(20, collect);
const closed = await churn(20, (objects) => held.push(objects) && objects[0].close());
const kept = await churn(20, (objects) => held.push(objects));
console.log(JSON.stringify({ warm, dropped, closed, kept }));
