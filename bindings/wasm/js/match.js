// What a demo shares with its readers and players: the open match in WebAssembly, its growth, and closing it.

import { breathe } from "../generated/read.js";
import { TickreelError } from "./error.js";
import { Maker } from "./maker.js";

/** @import { Opened } from "../generated/read.js" */
/** @import { Gap } from "./types.js" */

/**
 * @typedef {object} Facts
 * @property {any} firstTick
 * @property {any} lastTick
 * @property {number} durationSeconds
 * @property {boolean} isLive
 * @property {string | null} finalHash
 * @property {Gap<any>[]} gaps
 * @property {string[]} warnings
 */

/** @typedef {{free(): void}} Handle An object in the module's memory. */

/** Half of the time after which `breathe` gives the page a turn, so that asking never comes much too late. */
const BREATH_MS = 4;

/** @type {FinalizationRegistry<() => void>} */
const collected = new FinalizationRegistry((forget) => forget());

export class Match {
  #opened;
  #isClosed = false;
  /**
   * The handles of readers and players. The references are weak, so that one which the user has dropped is collected.
   * @type {Set<WeakRef<Handle>>}
   */
  #handles = new Set();
  /** @type {Set<AbortController>} */
  #waits = new Set();
  /** @type {Promise<void> | undefined} */
  #growth;
  /** @type {unknown} */
  #growthFailure;
  #breathAt = 0;

  /**
   * @param {Opened} opened
   * @param {boolean} usesBigint
   */
  constructor(opened, usesBigint) {
    this.#opened = opened;
    this.maker = new Maker(usesBigint);
    /**
     * It is replaced whenever the match has changed.
     * @type {Facts}
     */
    this.facts = this.maker.parse(opened.facts());
  }

  checkOpen() {
    if (this.#isClosed) throw closed();
  }

  get opened() {
    this.checkOpen();
    return this.#opened;
  }

  /**
   * Has `handle` freed when the match is closed. The returned function frees it earlier.
   * @param {Handle} handle
   */
  own(handle) {
    const [handles, reference] = [this.#handles, new WeakRef(handle)];
    handles.add(reference);
    collected.register(handle, handles.delete.bind(handles, reference));
    return () => void (handles.delete(reference) && reference.deref()?.free());
  }

  /**
   * Waits for `work`, whose signal aborts when `signal` does or the match is closed.
   * @template R
   * @param {AbortSignal | undefined} signal
   * @param {(signal: AbortSignal) => Promise<R>} work
   */
  async wait(signal, work) {
    this.checkOpen();
    signal?.throwIfAborted();
    const controller = new AbortController();
    const abort = () => controller.abort(signal?.reason);
    signal?.addEventListener("abort", abort);
    this.#waits.add(controller);
    try {
      return await work(controller.signal);
    } finally {
      signal?.removeEventListener("abort", abort);
      this.#waits.delete(controller);
    }
  }

  /** A promise to await, if it is time to ask whether the page needs a turn. */
  breath() {
    if (performance.now() < this.#breathAt) return undefined;
    return breathe().then(() => void (this.#breathAt = performance.now() + BREATH_MS));
  }

  /** Starts to look for more of a live match, unless that is under way. Nothing is fetched while nobody asks. */
  follow() {
    if (this.#growthFailure) throw this.#growthFailure;
    if (!this.facts.isLive) return;
    this.#growth ??= this.wait(undefined, (signal) => this.opened.changed(signal))
      .then(() => void (this.facts = this.maker.parse(this.opened.facts())))
      .catch((error) => void (this.#growthFailure = error))
      .finally(() => (this.#growth = undefined));
  }

  /**
   * Waits until a live match has grown or ended. Aborting ends only this wait, since others may share the request.
   * @param {AbortSignal | undefined} signal
   */
  async changed(signal) {
    this.follow();
    await this.wait(signal, (stop) => {
      return new Promise((resolve, reject) => {
        stop.addEventListener("abort", () => reject(stop.reason));
        void Promise.resolve(this.#growth).then(resolve);
      });
    });
    if (this.#growthFailure) throw this.#growthFailure;
  }

  close() {
    if (this.#isClosed) return;
    this.#isClosed = true;
    for (const controller of this.#waits) controller.abort(closed());
    for (const reference of this.#handles) reference.deref()?.free();
    this.#handles.clear();
    this.#opened.free();
  }
}

function closed() {
  return new TickreelError("closed", "the demo has been closed");
}
