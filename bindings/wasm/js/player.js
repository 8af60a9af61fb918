// The package's entry `tickreel/player`, which defines `<tickreel-player>`. Its attributes, properties and events are
// promised to users. What is in its shadow root is not.

import { button, element } from "../../../remote/web/player/dom.js";
import { PlayerElement } from "../../../remote/web/player/element.js";
import { gameTick, parseMoment } from "../../../remote/web/player/text.js";
import styles from "../generated/player-styles.js";
import { toGiven } from "./input.js";
import { WorkerSource } from "./player/source.js";

/** @import { Input } from "./input.js" */

/** The tag of the desk's player inside the shadow root. `build/styles.js` puts it into the style sheet. */
const INNER_TAG = "tickreel-player-inner";

/** @type {CSSStyleSheet | undefined} */
let sheet;

/**
 * `<tickreel-player src="match.reel">` plays a demo or an export, live too. It shows only what is public, and does not
 * say whether the demo is genuine.
 *
 * | Attribute | Is |
 * |---|---|
 * | `src` | The demo's URL. |
 * | `moment` | Where to be: one of the game's ticks (`1842`) or a time (`1:30`, `90s`). |
 * | `player` | The id of the player to follow. |
 * | `preload` | `all` reads the whole match for its timeline, however large it is. |
 *
 * Each is also a property. It fires `load` when the match has opened, and `error`, an `ErrorEvent`, when it cannot.
 */
export class TickreelPlayer extends HTMLElement {
  static observedAttributes = ["src", "moment", "player"];
  #frame = element("div", { class: "tr-frame" });
  /** @type {{source: WorkerSource, player: PlayerElement} | null} */
  #open = null;
  /** @type {Input | null} */
  #demo = null;
  #isOpeningSoon = false;

  constructor() {
    super();
    if (!sheet) (sheet = new CSSStyleSheet()).replaceSync(styles);
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [sheet];
    root.append(this.#frame);
    // The wheel scrolls the page past the player, unless the viewer has turned to it.
    const onWheel = (/** @type {WheelEvent} */ event) => root.activeElement || event.ctrlKey || event.stopPropagation();
    this.#frame.addEventListener("wheel", onWheel, { capture: true, passive: true });
    // The page cannot tell that a key went into a field in here, and would take it for one of its shortcuts.
    root.addEventListener("keydown", (event) => {
      const isTyped = event.target instanceof HTMLInputElement;
      if (isTyped) event.stopPropagation();
    });
    // A script may have set properties before this module had loaded.
    for (const name of ["demo", "src", "moment", "player", "preload"]) {
      if (!Object.hasOwn(this, name)) continue;
      const value = Reflect.get(this, name);
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, value);
    }
  }

  /**
   * The attribute `src`, or null without it.
   * @type {string | null}
   */
  get src() {
    return this.getAttribute("src");
  }

  set src(value) {
    this.#reflect("src", value);
  }

  /**
   * The attribute `moment`, or null without it.
   * @type {string | null}
   */
  get moment() {
    return this.getAttribute("moment");
  }

  set moment(value) {
    this.#reflect("moment", value);
  }

  /**
   * The attribute `player`, or null without it.
   * @type {string | null}
   */
  get player() {
    return this.getAttribute("player");
  }

  set player(value) {
    this.#reflect("player", value);
  }

  /**
   * The attribute `preload`, or null without it.
   * @type {string | null}
   */
  get preload() {
    return this.getAttribute("preload");
  }

  set preload(value) {
    this.#reflect("preload", value);
  }

  /**
   * A file, bytes, the parts of a match or a URL, to play in place of `src`.
   * @type {Input | null}
   */
  get demo() {
    return this.#demo;
  }

  set demo(input) {
    this.#demo = input ?? null;
    this.#openSoon();
  }

  /**
   * The game's tick at the playhead, in the form that `moment` takes. It is null until the match has opened.
   * @type {string | null}
   */
  get currentMoment() {
    const player = this.#open?.player;
    return player?.overview ? gameTick(player.overview, player.tick) : null;
  }

  connectedCallback() {
    this.#openSoon();
  }

  disconnectedCallback() {
    this.#close();
  }

  /**
   * @param {string} name
   * @param {string | null} old
   * @param {string | null} value
   */
  attributeChangedCallback(name, old, value) {
    const player = this.#open?.player;
    if (name === "player") return player?.follow(value);
    if (name === "src") return void (value !== old && this.#demo === null && this.#openSoon());
    if (!player?.overview) return this.#openSoon();
    player.seek(parseMoment(player.overview, value ?? "") ?? NaN);
  }

  /**
   * @param {string} name
   * @param {string | null | undefined} value
   */
  #reflect(name, value) {
    if (value === null || value === undefined) this.removeAttribute(name);
    else this.setAttribute(name, value);
  }

  /** Waits for the script's other changes, so that setting three attributes opens the match once. */
  #openSoon() {
    this.#close();
    if (this.#isOpeningSoon) return;
    this.#isOpeningSoon = true;
    queueMicrotask(() => {
      this.#isOpeningSoon = false;
      const input = this.#demo ?? this.getAttribute("src");
      if (this.isConnected && input !== null) this.#openNow(input);
    });
  }

  /** @param {Input} input */
  #openNow(input) {
    /** @type {import("./input.js").Given | undefined} */
    let given;
    const source = new WorkerSource(() => (given ??= toGiven(input)), {
      mayDownload: this.getAttribute("preload") === "all" ? undefined : () => this.#askToDownload(),
      // By the next task the player has taken in the overview, so that a listener can read `currentMoment`.
      onOverview: () => setTimeout(() => this.#open?.source === source && this.dispatchEvent(new Event("load"))),
      onFailure: (error) => this.dispatchEvent(new ErrorEvent("error", { error, message: error.message })),
    });
    const player = /** @type {PlayerElement} */ (document.createElement(INNER_TAG));
    player.dataset.without = "copyLink showChecks";
    for (const name of ["moment", "player"]) {
      if (this.hasAttribute(name)) player.dataset[name] = this.getAttribute(name) ?? "";
    }
    this.#frame.replaceChildren(player);
    this.#open = { source, player };
    player.open(source);
  }

  /** @returns {Promise<void>} */
  #askToDownload() {
    return new Promise((resolve) => {
      const agree = () => {
        this.#open?.player.focus({ preventScroll: true });
        offer.remove();
        resolve();
      };
      const why = "The timeline, the log and the graphs cover only the start of this long match.";
      const offer = element("p", { class: "tr-offer" }, why, button({}, agree, "Download all of it"));
      this.#frame.append(offer);
    });
  }

  #close() {
    this.#frame.replaceChildren();
    this.#open?.source.close();
    this.#open = null;
  }
}

// Two bundles on one page may each bring this module.
if (!customElements.get("tickreel-player")) {
  customElements.define(INNER_TAG, PlayerElement);
  customElements.define("tickreel-player", TickreelPlayer);
}
