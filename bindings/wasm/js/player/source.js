// The source that gives the desk's player a match from files or a URL, through a worker.

import { SourceError } from "../../../../remote/web/player/source.js";
import { harmless } from "../../../../remote/web/player/text.js";
import { TickreelError } from "../error.js";
import { Background } from "../worker/background.js";

/** @import { Source, Timeline } from "../../../../remote/web/player/source.js" */
/** @import { Given } from "../input.js" */

/**
 * @typedef {object} Options
 * @property {boolean} [showsPrivate] Whether to show the audiences that are not public, if the files hold any.
 * @property {() => Promise<void>} [mayDownload] Called if the timeline would take a large download. Only the start of
 *   the match is read for it until this resolves.
 * @property {() => void} [onOverview] Called just before the player gets its first overview.
 * @property {(error: Error) => void} [onFailure] Called when the match cannot be opened.
 * @property {(timeline: Timeline) => void} [onTimeline]
 */

/** @implements {Source} */
export class WorkerSource {
  #background = new Background();
  #given;
  #options;
  #isOpen = false;
  #readsWhole = true;
  #hasReadStart = false;

  /**
   * @param {() => Given} given If it throws, the player shows why.
   * @param {Options} options
   */
  constructor(given, options) {
    this.#given = given;
    this.#options = options;
  }

  close() {
    this.#background.close();
  }

  async overview() {
    const isFirst = !this.#isOpen;
    if (isFirst) await this.#open();
    const overview = await this.#parse(this.#background.call("overview", undefined));
    if (isFirst) this.#options.onOverview?.();
    // The notices for staff are about what a server keeps from its public, and there is no server here.
    return { ...overview, id: "match", delay_seconds: 0, staff: false };
  }

  /** @type {Source["stretch"]} */
  stretch(_, from, raw) {
    return this.#parse(this.#background.call("stretch", { from, raw }));
  }

  async timeline() {
    if (!this.#readsWhole && this.#hasReadStart) {
      await this.#options.mayDownload?.();
      this.#readsWhole = true;
    }
    const asked = this.#background.call("timeline", { isWhole: this.#readsWhole }).then(({ isAtEnd, json }) => {
      this.#hasReadStart = isAtEnd;
      return json;
    });
    /** @type {Timeline} */
    const timeline = await this.#parse(asked);
    this.#options.onTimeline?.(timeline);
    return timeline;
  }

  /** @type {Source["log"]} */
  log(_, index) {
    return this.#parse(this.#background.call("log", index));
  }

  /** @type {Source["motion"]} */
  motion(_, player) {
    return this.#parse(this.#background.call("motion", player ?? ""));
  }

  /** What the match says of itself, as far as its timeline has been read. */
  facts() {
    return this.#background.call("facts", undefined);
  }

  async #open() {
    const { showsPrivate = false, mayDownload, onFailure } = this.#options;
    try {
      const given = this.#given();
      const { isLarge } = await this.#background.call("open", { given, showsPrivate });
      this.#readsWhole = !(isLarge && given.url && mayDownload);
      this.#isOpen = true;
    } catch (thrown) {
      const error = /** @type {Error} */ (thrown);
      if (!(error instanceof TickreelError && error.kind === "closed")) onFailure?.(error);
      throw new SourceError("refused", `The match cannot be opened: ${harmless(error.message)}`);
    }
  }

  /** @param {Promise<string>} answer */
  async #parse(answer) {
    try {
      return JSON.parse(await answer);
    } catch (error) {
      if (!(error instanceof TickreelError)) throw error;
      // A server may come back, but a file that has changed stays unreadable.
      const kind = error.kind === "io" && this.#given().url ? "busy" : "refused";
      throw new SourceError(kind, `The match cannot be read: ${harmless(error.message)}`);
    }
  }
}
