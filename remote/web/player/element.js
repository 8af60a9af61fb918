import { readTheme } from "./colours.js";
import { commandsFor } from "./commands.js";
import { element } from "./dom.js";
import { commandOf } from "./keys.js";
import { Log } from "./log.js";
import { Privacy } from "./privacy.js";
import { Roster } from "./roster.js";
import { Session } from "./session.js";
import { Stage } from "./stage.js";
import { Status } from "./status.js";
import { Timeline } from "./timeline.js";
import { Transport } from "./transport.js";

/** @import { Source } from "./source.js" */

/** After a longer pause between frames, as in a hidden tab, playback goes on from where it was. */
const FRAME_SECONDS_MAX = 0.5;
const MESSAGE_MS = 2500;

/**
 * `<tickreel-player>`: plays the match of the source that `open` is given.
 *
 * `data-start` is the tick to start at, `data-player` the id to follow, and `data-selectable` lets a range be selected.
 * A page that does not know the match's first tick gives `data-moment` instead, as a viewer would type it. `data-without`
 * lists the commands that make no sense on the page, such as `copyLink`.
 *
 * It fires `change` on a pause or seek, and when the selection, the followed player or the players change. It fires
 * `verdict` when the viewer asks what was checked, which is for the page to show.
 */
export class PlayerElement extends HTMLElement {
  /** @type {Session | null} */
  #session = null;
  /** @type {{render(): void}[]} */
  #views = [];
  #listening = new AbortController();
  #frame = 0;
  /** @type {number | null} When the last frame was, if it was playing then. */
  #playedAt = null;
  #changed = false;

  /**
   * Plays a match, in place of any other.
   * @param {Source} source
   * @param {Node[]} rangeActions Shown beside a selected range, for what the page can do with it.
   * @param {Node[]} endActions Shown when a running match is over, for where to go next.
   */
  open(source, rangeActions = [], endActions = []) {
    this.disconnectedCallback();
    this.#listening = new AbortController();
    const message = element("div", { class: "tr-message", role: "status" });
    const start = Number(this.dataset.start ?? NaN);
    const options = {
      start: start >= 0 ? Math.floor(start) : null,
      moment: this.dataset.moment ?? null,
      player: this.dataset.player ?? null,
      without: this.dataset.without?.split(" ") ?? [],
      selectable: this.dataset.selectable !== undefined,
      autoplay: !matchMedia("(prefers-reduced-motion: reduce)").matches,
    };
    const session = new Session(source, options, readTheme(this), {
      redraw: () => this.#redraw(),
      change: () => (this.#changed = true),
      say: speaker(message),
    });
    this.#session = session;

    const stage = new Stage(session);
    const roster = new Roster(session);
    const log = new Log(session);
    const commands = commandsFor(session, this, { stage, roster, log });
    const status = new Status(session, endActions);
    const privacy = new Privacy(session, log, roster);
    const transport = new Transport(session, commands);
    const timeline = new Timeline(session, commands, rangeActions);
    this.#views = [stage, status, transport, timeline, roster, log, privacy];
    const controls = element("div", { class: "tr-controls" }, transport.element, timeline.element);
    const notes = element("div", { class: "tr-notes" }, status.element, message);
    this.replaceChildren(privacy.element, stage.element, notes, controls, roster.element, log.element);
    this.tabIndex = -1;
    this.classList.add("tr-unopened");
    this.#listen(session, commands);
    this.#redraw();
  }

  disconnectedCallback() {
    this.#session?.match.close();
    this.#listening.abort();
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
  }

  /** The match's overview, or null until it has loaded. */
  get overview() {
    const match = this.#session?.match;
    if (!match?.overview) return null;
    return { ...match.overview, live: match.live, last_tick: match.lastTick < 0 ? null : match.lastTick };
  }

  /** The tick at the playhead, counted from the match's first. */
  get tick() {
    return this.#session?.playback.tick ?? 0;
  }

  /** Whether playback keeps up with a running match. */
  get live() {
    return this.#session?.playback.live ?? false;
  }

  /** The id of the followed player, or null. */
  get followed() {
    return this.#session?.followed ?? null;
  }

  /** The selected ticks, or null. */
  get selection() {
    return this.#session?.selectable && this.#session.range ? { ...this.#session.range } : null;
  }

  /** Everyone who is known to have been in the match. */
  get players() {
    return this.#session?.players ?? [];
  }

  /**
   * Adds a view of the page's own, which is rendered with the others once the match has opened.
   * @param {(session: Session) => {render(): void}} make
   */
  addView(make) {
    // It comes first, so that the others can tell in the same frame what it shows.
    if (this.#session) this.#views.unshift(make(this.#session));
    this.#redraw();
  }

  /** @param {number} tick */
  seek(tick) {
    this.#session?.playback.seek(tick);
  }

  /** @param {string | null} id */
  follow(id) {
    this.#session?.follow(id);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  select(from, to) {
    if (!Number.isNaN(from + to)) this.#session?.setRange({ from, to });
  }

  /**
   * @param {Session} session
   * @param {import("./commands.js").Commands} commands
   */
  #listen(session, commands) {
    const { signal } = this.#listening;
    const onKey = (/** @type {KeyboardEvent} */ event) => {
      if (event.key === "Escape" && event.target instanceof Element && event.target.matches(".tr-log input"))
        this.focus();
      const command = commandOf(event, this);
      if (!command || session.without.includes(command)) return;
      event.preventDefault();
      commands[command]();
    };
    // In a shadow root, as on someone else's page, only the keys that are pressed inside it arrive.
    const root = /** @type {Document} */ (this.getRootNode());
    root.addEventListener("keydown", onKey, { signal });
    // After a click with the mouse, Space should play or pause, and not press the same button again.
    const onClick = (/** @type {MouseEvent} */ event) => {
      const pressed = root.activeElement?.matches("button:not(dialog *)") && this.contains(root.activeElement);
      if (event.detail > 0 && pressed) this.focus({ preventScroll: true });
    };
    this.addEventListener("click", onClick, { signal });
    const restyle = () => {
      session.theme = readTheme(this);
      this.#redraw();
    };
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", restyle, { signal });
    // Zooming the page changes how many of the screen's pixels a canvas has.
    addEventListener("resize", restyle, { signal });
  }

  #redraw() {
    if (!this.#listening.signal.aborted) this.#frame ||= requestAnimationFrame((now) => this.#draw(now));
  }

  /** @param {number} now */
  #draw(now) {
    const session = this.#session;
    this.#frame = 0;
    if (!session) return;
    session.update(Math.min((now - (this.#playedAt ?? now)) / 1000, FRAME_SECONDS_MAX));
    this.#playedAt = session.playback.playing ? now : null;
    this.classList.toggle("tr-no-positions", !session.hasPositions);
    this.classList.toggle("tr-undecided", !session.knowsPositions);
    this.classList.toggle("tr-unopened", !session.match.overview);
    for (const view of this.#views) if (session.match.overview || view instanceof Status) view.render();
    // For tests and benchmarks: whether the moment is on the stage, and whether the rest has loaded too.
    const { survey } = session.match;
    const complete =
      survey?.settled && !session.camera.isEasing && (!survey.motion || survey.motion.player === session.followed);
    this.dataset.state = !session.nearby ? "loading" : complete ? "complete" : "shown";
    if (session.playback.playing) this.#redraw();
    if (!this.#changed) return;
    this.#changed = false;
    this.dispatchEvent(new Event("change"));
  }
}

/**
 * A function that shows a message in `region` for a moment.
 * @param {HTMLElement} region
 */
function speaker(region) {
  let timer = 0;
  return (/** @type {string} */ text) => {
    region.replaceChildren(element("span", {}, text));
    clearTimeout(timer);
    timer = window.setTimeout(() => region.replaceChildren(), MESSAGE_MS);
  };
}
