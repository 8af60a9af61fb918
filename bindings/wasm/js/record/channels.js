// A recording's channels, and the way of a payload into the WebAssembly.

import { wrongType } from "../arguments.js";
import { TickreelError } from "../error.js";
import { payload } from "./values.js";

/** @import { RawRecorder } from "../../generated/record.js" */
/** @import { Channel } from "./types.js" */

/** The most that a keyframe can hold. A larger payload is refused without being copied. */
const PAYLOAD_BYTES_MAX = 64 << 20;

export class Channels {
  /** @type {RawRecorder | undefined} */
  #raw;
  /** @type {Map<string, Channel>} The channels by what they were declared with. */
  #declared = new Map();
  /** @type {Map<Channel, number>} */
  #indexes = new Map();

  /** @param {RawRecorder} raw */
  constructor(raw) {
    this.#raw = raw;
  }

  /** The recorder. The game's code may finish it, so get it anew after calling any, even a `toJSON`. */
  get raw() {
    if (!this.#raw) throw new TickreelError("closed", "the recording is finished");
    return this.#raw;
  }

  /** Takes the recorder away, so that every later call fails. */
  close() {
    const raw = this.raw;
    this.#raw = undefined;
    return raw;
  }

  /**
   * The same arguments give the same channel.
   * @param {string} name
   * @param {Channel["encoding"] | "positions" | "outline"} encoding
   */
  declare(name, encoding, audience = "", schema = "") {
    const key = JSON.stringify([name, encoding, audience, schema]);
    let channel = this.#declared.get(key);
    if (!channel) {
      const index = this.raw.channel(name, encoding, audience, schema);
      channel = Object.freeze({
        name,
        encoding: encoding === "positions" || encoding === "outline" ? "json" : encoding,
      });
      this.#declared.set(key, channel);
      this.#indexes.set(channel, index);
    }
    return channel;
  }

  /** @param {Channel} channel */
  index(channel) {
    const index = this.#indexes.get(channel);
    if (index === undefined) throw wrongType("channel", "what this recorder's channel() returned", channel);
    return index;
  }

  /**
   * Records a value. One that cannot be recorded leaves a gap, so that the demo does not pass for complete.
   * @param {Channel} channel
   * @param {unknown} value
   * @param {"record" | "positions"} method
   */
  record(channel, value, method = "record") {
    this.#send(channel, value, method, "loseRecord");
  }

  /**
   * Adds a part to the keyframe that has been begun. One that cannot be added has the whole keyframe refused.
   * @param {Channel} channel
   * @param {unknown} state
   */
  put(channel, state) {
    this.#send(channel, state, "put", "losePart");
  }

  /**
   * @param {Channel} channel
   * @param {unknown} value
   * @param {"record" | "positions" | "put"} take
   * @param {"loseRecord" | "losePart"} lose
   */
  #send(channel, value, take, lose) {
    let index, bytes;
    try {
      index = this.index(channel);
      bytes = payload(channel, value);
    } catch (error) {
      this.raw[lose](false);
      throw error;
    }
    if (bytes.length > PAYLOAD_BYTES_MAX) this.raw[lose](true);
    else this.raw[take](index, bytes);
  }
}
