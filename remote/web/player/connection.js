import { SourceError } from "./source.js";

const RETRY_MS_FIRST = 250;
const RETRY_MS_MAX = 4000;
/** A busy server often answers the next try, so the viewer hears nothing of the first few. */
const QUIET_FAILURES = 2;

/** Repeats requests until they succeed, and knows what is wrong meanwhile. */
export class Connection {
  /** Whether refusals are retried too. A restarted server may deny a running match for a while. */
  persistent = false;
  /** @type {Map<object, {message: string, retrying: boolean}>} */
  #troubles = new Map();
  /** @type {Map<() => void, object | null>} What ends each wait, and the failed request that waits, if it is one. */
  #sleepers = new Map();
  #onChange;
  #onStale;

  /**
   * @param {() => void} onChange Called when `trouble` may have changed.
   * @param {() => void} onStale Called when the source asks for the overview to be loaded again.
   */
  constructor(onChange, onStale) {
    this.#onChange = onChange;
    this.#onStale = onStale;
  }

  /** The oldest failure that has not passed, if there is one. */
  get trouble() {
    return this.#troubles.values().next().value ?? null;
  }

  /** Tries every failed request again now. */
  retry() {
    for (const wake of this.#sleepers.keys()) wake();
  }

  /**
   * Tries one request again now, if it has failed. That lets a request give up when its answer is no longer wanted.
   * @param {object} request
   */
  retryOnly(request) {
    for (const [wake, waiting] of this.#sleepers) if (waiting === request) wake();
  }

  /**
   * Resolves with the first good answer. It never resolves once `signal` is aborted, which ends the caller's loop.
   * @template T
   * @param {() => Promise<T>} request
   * @param {AbortSignal} signal
   * @returns {Promise<T>}
   */
  async ask(request, signal) {
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        const answer = await request();
        if (signal.aborted) break;
        this.#forget(request);
        return answer;
      } catch (error) {
        if (signal.aborted) break;
        if (!(error instanceof SourceError)) throw error;
        if (error.kind === "stale") this.#onStale();
        const retrying = error.kind !== "refused" || this.persistent;
        if (!retrying || failures >= QUIET_FAILURES) this.#troubles.set(request, { message: error.message, retrying });
        this.#onChange();
        const pauseMs = retrying ? Math.min(RETRY_MS_FIRST * 2 ** failures, RETRY_MS_MAX) : Infinity;
        await this.sleep(pauseMs, signal, request);
      }
    }
    this.#forget(request);
    return new Promise(() => {});
  }

  /**
   * Waits for `ms`, which may be infinite, or until `retry` is called or `signal` is aborted.
   * @param {number} ms
   * @param {AbortSignal} signal
   * @param {object | null} request The failed request that is waiting, for `retryOnly`.
   * @returns {Promise<void>}
   */
  sleep(ms, signal, request = null) {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        this.#sleepers.delete(wake);
        signal.removeEventListener("abort", wake);
        resolve();
      };
      const timer = ms < Infinity ? setTimeout(wake, ms) : undefined;
      this.#sleepers.set(wake, request);
      signal.addEventListener("abort", wake);
    });
  }

  /** @param {object} request */
  #forget(request) {
    if (this.#troubles.delete(request)) this.#onChange();
  }
}
