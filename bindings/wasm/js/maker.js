// Makes the objects that users get, with ticks of the type that they asked for. `src/demo/entry.rs` calls it.

import { DemoRecord } from "./demo-record.js";
import { TickreelError } from "./error.js";

/** @import { Channel } from "./types.js" */

/** The fields in which the module's JSON has ticks, as strings. */
const TICK_FIELDS = ["tick", "firstTick", "lastTick"];

export class Maker {
  #usesBigint;

  /** @param {boolean} usesBigint */
  constructor(usesBigint) {
    this.#usesBigint = usesBigint;
  }

  /** @param {bigint | string} exact */
  tick(exact) {
    if (this.#usesBigint) return BigInt(exact);
    const tick = Number(exact);
    if (Number.isSafeInteger(tick)) return tick;
    const message = `tick ${exact} is too large for a number: open the demo with { bigint: true }`;
    throw new TickreelError("tick_too_large", message);
  }

  /**
   * @param {string} name
   * @param {string} encoding
   * @param {string | undefined} schema
   * @param {string} audience
   */
  channel(name, encoding, schema, audience) {
    return Object.freeze({ name, encoding, schema: schema ?? null, audience });
  }

  /**
   * @param {bigint} tick Its 64 bits, which may arrive as a negative number.
   * @param {Channel} channel
   * @param {Uint8Array} payload A view of the module's memory.
   * @param {boolean} isKeyframe
   * @param {boolean} isReset
   */
  record(tick, channel, payload, isKeyframe, isReset) {
    return new DemoRecord(this.tick(BigInt.asUintN(64, tick)), channel, payload.slice(), isKeyframe, isReset);
  }

  /** @param {string} json */
  parse(json) {
    return JSON.parse(json, (key, value) => (value !== null && TICK_FIELDS.includes(key) ? this.tick(value) : value));
  }
}
