import { button, changeDetector, element, icon, iconButton, setText } from "./dom.js";
import { SPEEDS } from "./playback.js";
import { gameTick, matchTime, wallTime } from "./text.js";

/** @import { Commands } from "./commands.js" */
/** @import { Session } from "./session.js" */

/** The row of buttons and clocks under the stage. */
export class Transport {
  #session;
  #play;
  #live;
  #speed = element("select", { "aria-label": "Speed", title: "Speed (↑ ↓)" });
  #time = element("b");
  #length = element("span");
  #wall = element("span", { class: "tr-wall" });
  #changed = changeDetector();

  /**
   * @param {Session} session
   * @param {Commands} commands
   */
  constructor(session, commands) {
    this.#session = session;
    this.#play = button({ class: "tr-icon tr-toggle primary" }, commands.toggle);
    this.#live = button({ class: "tr-live", title: "Go live (V)" }, commands.goLive, "Live");
    this.#speed.append(...SPEEDS.map((speed) => element("option", { value: speed }, `${speed}×`)));
    this.#speed.addEventListener("change", () => session.playback.setSpeed(Number(this.#speed.value)));
    const clock = button({ class: "tr-clock", title: "Go to a tick or a time (G)" }, commands.goTo);
    clock.append(element("span", {}, this.#time, this.#length), this.#wall);
    const share = button({ class: "tr-share", title: "Copy a link to this moment (C)" }, commands.copyLink);
    share.append(icon("link"), element("span", {}, "Copy link"));
    this.element = element(
      "div",
      { class: "tr-transport" },
      element(
        "div",
        {},
        this.#play,
        iconButton("back", "5 seconds back", "←", commands.back),
        iconButton("previous", "One tick back", ",", commands.stepBack),
        iconButton("next", "One tick forward", ".", commands.stepForward),
        iconButton("forward", "5 seconds forward", "→", commands.forward),
        this.#speed,
        this.#live,
      ),
      clock,
      element(
        "div",
        {},
        ...(session.without.includes("copyLink") ? [] : [share]),
        iconButton("help", "Keys", "?", commands.help),
        ...(document.fullscreenEnabled ? [iconButton("screen", "Full screen", "F", commands.fullScreen)] : []),
      ),
    );
  }

  render() {
    const { match, playback } = this.#session;
    const { overview, rate } = match;
    setText(this.#time, matchTime(playback.tick, rate, 1));
    setText(this.#length, ` / ${matchTime(match.lastTick, rate)}`);
    if (overview) {
      // A tick's number is of use only while it stands still.
      const tick = playback.playing ? "" : `tick ${gameTick(overview, playback.tick)}`;
      setText(this.#wall, [wallTime(overview, playback.tick), tick].filter(Boolean).join(" · "));
    }
    if (!this.#changed(playback.playing, playback.speed, playback.live, match.live)) return;
    const action = playback.playing ? "Pause" : "Play";
    this.#play.replaceChildren(icon(playback.playing ? "pause" : "play"));
    this.#play.ariaLabel = action;
    this.#play.title = `${action} (Space)`;
    this.#speed.value = String(playback.speed);
    this.#live.hidden = !match.live;
    this.#live.ariaPressed = String(playback.live);
  }
}
