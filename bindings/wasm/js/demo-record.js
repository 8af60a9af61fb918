// One record of a demo, and the ways to decode it.

import * as wasm from "../generated/read.js";
import { TickreelError } from "./error.js";

/** @import { Activity, Channel, Outline, Participant, Positions } from "./types.js" */

// A byte order mark in a payload is the game's data, and is kept.
const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });

/**
 * A record, or a part of a keyframe. It is a copy, so it stays usable after its demo is closed.
 * @template [T=number]
 */
export class DemoRecord {
  /**
   * Records come from a demo or a player.
   * @param {T} tick
   * @param {Readonly<Channel>} channel
   * @param {Uint8Array} payload
   * @param {boolean} isKeyframe
   * @param {boolean} isReset
   */
  constructor(tick, channel, payload, isKeyframe, isReset) {
    /** @type {"record"} */
    this.type = "record";
    /** The tick on which it was recorded. */
    this.tick = tick;
    /** The channel that it was recorded on. */
    this.channel = channel;
    /** The bytes that the game recorded. */
    this.payload = payload;
    /** Whether it is part of a keyframe: the state before its tick's records. */
    this.isKeyframe = isKeyframe;
    /** Whether it is part of a keyframe that replaces the state even in linear playback. */
    this.isReset = isReset;
  }

  /** The payload as UTF-8 text. Bytes that are not UTF-8 become U+FFFD. */
  text() {
    return UTF8.decode(this.payload);
  }

  /**
   * The value of a record on a `json` or `msgpack` channel. It throws an error of the kind `payload` for any other.
   *
   * MessagePack is given as `tickreel cat` shows it: keys are strings, binary fields are hex, and the limit is 1 MiB.
   * @returns {unknown}
   */
  value() {
    const { name, encoding } = this.channel;
    const json = encoding === "json" ? this.text() : encoding === "msgpack" ? wasm.msgpackAsJson(this) : undefined;
    try {
      return JSON.parse(json ?? "");
    } catch {
      const record = `the record of tick ${this.tick} on the ${encoding} channel ${JSON.stringify(name)}`;
      throw new TickreelError("payload", `${record} is neither JSON nor MessagePack of up to 1 MiB`);
    }
  }

  /** The payload on one line, as `tickreel cat` shows it. It is safe for a terminal, but it is not HTML. */
  readable() {
    return wasm.readable(this);
  }

  /**
   * Who stands where; null unless the record follows the convention for positions.
   * @returns {Positions | null}
   */
  positions() {
    return this.channel.schema === null ? null : JSON.parse(wasm.positions(this));
  }

  /**
   * The map's outline; null unless the record follows the convention for that.
   * @returns {Outline | null}
   */
  outline() {
    return this.channel.schema === null ? null : JSON.parse(wasm.outline(this));
  }

  /**
   * The join, leave, chat line or event; null unless the record follows the convention for one of those.
   * @returns {Activity | null}
   */
  activity() {
    return this.channel.schema === null ? null : JSON.parse(wasm.activity(this));
  }

  /**
   * The players that the record names; null unless it is a public roster, join or leave.
   * @returns {Participant[] | null}
   */
  roster() {
    return JSON.parse(wasm.roster(this));
  }
}
