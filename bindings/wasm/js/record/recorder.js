// What a game calls while it records.

import { checkOutline } from "../../generated/record.js";
import { checkOptional, checkOptions, wrongType } from "../arguments.js";
import { TickreelError } from "../error.js";
import { Channels } from "./channels.js";
import { Conventions } from "./conventions.js";
import { amount, label, newName, playerText, toTick } from "./values.js";

/** @import { Channel, ChannelOptions, ClipOptions, Keyframe, Notice, Outline, Position, Saved } from "./types.js" */

const ENCODINGS = ["json", "text", "bytes", "msgpack"];
const CLIP_SECONDS = 30;

/**
 * Records one match. Call `advance` at the top of each tick, and then record what happens in it.
 *
 * A method throws if it is given a wrong argument, and after `finish`. Trouble with the storage never throws: it comes
 * as a notice.
 */
export class Recorder {
  #channels;
  #conventions;
  #name;
  #firstMap;
  /** Resolves when every file is closed. */
  #closed;
  /** @type {string[]} The files that have been sealed. */
  #sealed = [];
  /** @type {Set<string>} */
  #clips = new Set();
  #isInKeyframe = false;
  /** @type {Promise<Saved | null> | undefined} */
  #finished;

  /**
   * Only `startRecording` calls this.
   * @param {any} raw The recorder in the WebAssembly.
   * @param {{name: string | null, map: string}} settings
   * @param {(notice: Notice) => void} onNotice
   */
  constructor(raw, { name, map }, onNotice) {
    this.#channels = new Channels(raw);
    this.#conventions = new Conventions(this.#channels);
    this.#name = name;
    this.#firstMap = map;
    this.#closed = raw.listen((/** @type {string} */ json) => {
      const notice = JSON.parse(json);
      try {
        if (notice.kind === "finished") this.#sealed.push(notice.name);
        else onNotice(notice);
      } catch (error) {
        reportError(error);
      }
    });
  }

  /** The match's name in the storage, or null if only clips are stored. */
  get name() {
    return this.#name;
  }

  /**
   * Declares a channel, at any time. The same arguments give the same channel.
   * @param {string} name
   * @param {ChannelOptions} [options]
   * @returns {Channel}
   */
  channel(name, options = {}) {
    checkOptions(options, ["encoding", "audience", "schema"]);
    const { encoding = "json", audience = "", schema = "" } = options;
    if (!ENCODINGS.includes(encoding)) throw new TypeError(`encoding must be one of ${ENCODINGS.join(", ")}`);
    return this.#channels.declare(label("name", name), encoding, label("audience", audience), label("schema", schema));
  }

  /**
   * Begins a tick. Ticks only rise, and may skip. The current tick again changes nothing.
   *
   * If a keyframe is due, `fill` is called to put in the state before this tick's records. Seeks and clips start from
   * one. If `fill` throws, the tick begins without a keyframe, and the exception is passed on.
   * @param {number | bigint} tick
   * @param {(keyframe: Keyframe) => void} [fill]
   */
  advance(tick, fill) {
    const next = toTick(tick);
    checkOptional("the keyframe callback", fill, "function");
    this.#checkNotInKeyframe("advance");
    try {
      if (fill && this.#channels.raw.beginKeyframe(next)) this.#fillKeyframe(fill);
    } finally {
      this.#channels.raw.advance(next);
      this.#conventions.tickBegan(next);
    }
  }

  /**
   * Records a value on the current tick. One of more than 1 MiB is refused with a notice.
   * @param {Channel} channel
   * @param {unknown} value
   */
  record(channel, value) {
    this.#channels.record(channel, value);
  }

  /**
   * Marks the current tick, so that a viewer can jump to it.
   * @param {string} kind A word for programs, like `"goal"`.
   * @param {string} text What happened, for a person.
   * @param {{subject?: string | number, audience?: string}} [options] The subject is the id of the player concerned.
   */
  mark(kind, text, options = {}) {
    checkOptions(options, ["subject", "audience"]);
    const subject = options.subject === undefined ? undefined : playerText("id", options.subject);
    this.#channels.raw.mark(label("kind", kind), label("text", text), subject, audienceOf(options));
  }

  /**
   * Records that a player has joined or, if the id is there already, has changed name.
   * @param {string | number} id
   * @param {string} name
   */
  join(id, name) {
    this.#conventions.join(playerText("id", id), playerText("name", name));
  }

  /**
   * Records that a player has left. An id that has not joined is ignored.
   * @param {string | number} id
   * @param {string} [reason] It is public.
   */
  leave(id, reason) {
    this.#conventions.leave(playerText("id", id), reason === undefined ? undefined : label("reason", reason));
  }

  /**
   * Records a line of chat. One without an `id` is the game's own.
   * @param {string} text
   * @param {{id?: string | number, audience?: string}} [options]
   */
  chat(text, options = {}) {
    checkOptions(options, ["id", "audience"]);
    this.#conventions.log("chat", { id: idOf(options), text: label("text", text) }, audienceOf(options));
  }

  /**
   * Records something that happened, as a line in the viewers' logs.
   * @param {string} event A word, like `"round_start"`.
   * @param {{id?: string | number, text?: string, audience?: string}} [options]
   */
  event(event, options = {}) {
    checkOptions(options, ["id", "text", "audience"]);
    const text = options.text === undefined ? undefined : label("text", options.text);
    this.#conventions.log("event", { event: label("event", event), id: idOf(options), text }, audienceOf(options));
  }

  /**
   * Records where everyone is who is to be shown, so that any viewer can draw the match from above. A position that
   * cannot be stored, such as one with NaN, is left out with a notice.
   * @param {Iterable<Position>} positions
   * @param {{audience?: string}} [options]
   */
  positions(positions, options = {}) {
    checkOptions(options, ["audience"]);
    // A Map would give pairs, of which none is a position.
    const isList = typeof positions === "object" && positions?.[Symbol.iterator] && !(positions instanceof Map);
    if (!isList) throw wrongType("positions", "a list of positions", positions);
    this.#conventions.positions(positions, audienceOf(options));
  }

  /**
   * Records that another map is played from now on. Its state does not follow from the records, so the next tick gets
   * a keyframe that playback applies too.
   * @param {string} map
   */
  changeMap(map) {
    this.#conventions.changeMap(this.#firstMap, label("map", map));
    this.requestKeyframe({ reset: true });
  }

  /**
   * Gives the outline of the map that is being played, for viewers to draw under the positions.
   * @param {Outline} outline
   */
  setOutline(outline) {
    checkOptions(outline, ["bounds", "lines"]);
    const json = label("outline", JSON.stringify(outline));
    checkOutline(json);
    this.#conventions.setOutline(json);
  }

  /**
   * Makes a keyframe due on the next tick.
   * @param {{reset?: boolean}} [options] Playing applies a `reset` keyframe too, and not only seeking. Ask for one when
   *   the state has changed in a way that the records do not show.
   */
  requestKeyframe(options = {}) {
    checkOptions(options, ["reset"]);
    checkOptional("reset", options.reset, "boolean");
    this.#channels.raw.requestKeyframe(options.reset ?? false);
  }

  /**
   * Stores the last seconds as a demo of their own.
   *
   * The clip is sealed once the recorder has advanced past its last tick, or is finished. So a game that is paused
   * should begin its next tick now. If the clip cannot be stored, the promise rejects and there is a notice.
   * @param {ClipOptions} [options]
   * @returns {Promise<Saved>}
   */
  saveClip(options = {}) {
    checkOptions(options, ["seconds", "secondsAfter", "name"]);
    const { seconds = CLIP_SECONDS, secondsAfter = 0 } = options;
    const name = newName(options.name, "clip");
    const saving = this.#channels.raw.saveClip(name, amount("seconds", seconds), amount("secondsAfter", secondsAfter));
    this.#conventions.repeat();
    if (name !== this.#name) this.#clips.add(name);
    return mayBeIgnored(saving.then((evidence) => saved([name], evidence)));
  }

  /**
   * Ends the recording, and seals the match and its clips. Calling it again gives the same promise.
   *
   * The result is null if only clips are stored. If the match could not be stored to its end, the promise rejects, and
   * there has been a notice.
   * @returns {Promise<Saved | null>}
   */
  finish() {
    if (this.#finished) return this.#finished;
    this.#checkNotInKeyframe("finish");
    this.#conventions.end();
    const sealing = mayBeIgnored(this.#channels.close().finish());
    const finishing = async () => {
      await this.#closed;
      const parts = this.#sealed.filter((name) => !this.#clips.has(name));
      return this.#name === null ? null : saved(parts, await sealing);
    };
    return (this.#finished = mayBeIgnored(finishing()));
  }

  /** @param {(keyframe: Keyframe) => unknown} fill */
  #fillKeyframe(fill) {
    let isOpen = true;
    let isEmpty = true;
    /** @type {Keyframe["put"]} */
    const put = (channel, state) => {
      if (!isOpen) throw new TickreelError("closed", "a keyframe can be filled only until its callback returns");
      isEmpty = false;
      this.#channels.put(channel, state);
    };
    this.#isInKeyframe = true;
    try {
      // What an async callback put before its first `await` would pass for the whole state.
      if (fill({ put }) instanceof Promise) throw new TypeError("the keyframe callback must not be async");
      if (!isEmpty) this.#conventions.addToKeyframe();
    } catch (error) {
      this.#channels.raw.losePart(false);
      throw error;
    } finally {
      isOpen = false;
      this.#isInKeyframe = false;
    }
  }

  /** @param {string} method */
  #checkNotInKeyframe(method) {
    if (this.#isInKeyframe) throw new TickreelError("invalid", `${method} cannot be called from a keyframe callback`);
  }
}

/** @param {{audience?: string}} options */
function audienceOf({ audience = "" }) {
  return label("audience", audience);
}

/** @param {{id?: string | number}} options */
function idOf({ id }) {
  return id === undefined ? undefined : playerText("id", id);
}

/**
 * @param {string[]} parts
 * @param {string} evidence
 * @returns {Saved}
 */
function saved(parts, evidence) {
  const parsed = JSON.parse(evidence);
  return { name: parts[0], parts, finalHash: parsed.final_hash, evidence };
}

/**
 * Keeps a rejection from being reported as unhandled. The game has had a notice of it, and need not wait for a result.
 * @template T
 * @param {Promise<T>} promise
 */
function mayBeIgnored(promise) {
  promise.catch(() => {});
  return promise;
}
