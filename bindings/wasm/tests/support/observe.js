// What the package says of a demo, as plain data. The same code runs in node, on a page and in a worker.

/** @import { DemoRecord, Input } from "tickreel" */

/**
 * @param {typeof import("tickreel")} tickreel
 * @param {Input} input
 */
export async function observe(tickreel, input) {
  const failure = (/** @type {any} */ error) => {
    if (!(error instanceof tickreel.TickreelError)) throw error;
    return { kind: error.kind, message: error.message };
  };
  const report = await tickreel.verify(input).catch(failure);
  const entries = [];
  let error = null;
  try {
    const demo = await tickreel.open(input);
    try {
      for await (const entry of demo.read()) entries.push(entry.type === "record" ? describe(entry) : entry);
    } finally {
      demo.close();
    }
  } catch (thrown) {
    error = failure(thrown);
  }
  return { report, entries, error };
}

/** @param {DemoRecord} record */
function describe(record) {
  const { type, tick, channel, isKeyframe, isReset } = record;
  let value;
  try {
    value = record.positions()?.players ?? record.value();
  } catch {
    // Most payloads are no values. The test fails if the command has found one here.
  }
  const base64 = btoa(Array.from(record.payload, (byte) => String.fromCharCode(byte)).join(""));
  return { type, tick, channel, isKeyframe, isReset, base64, text: record.text(), value, readable: record.readable() };
}

/**
 * An observation as JSON, to take it out of a browser. `JSON.stringify` alone would turn a recorded -0 into 0.
 * @param {unknown} observed
 */
export function toJson(observed) {
  const { rawJSON } = /** @type {any} */ (JSON);
  return JSON.stringify(observed, (_, value) => (Object.is(value, -0) ? rawJSON("-0") : value));
}
