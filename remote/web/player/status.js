import { button, changeDetector, element } from "./dom.js";
import { harmless, rangeText } from "./text.js";

/** @import { Hole } from "./match.js" */
/** @import { Session } from "./session.js" */

/**
 * @typedef {object} State
 * @property {"loading" | "waiting" | "error" | "hole" | "empty" | "over"} kind
 * @property {string} title
 * @property {string} [detail]
 * @property {string} [tone]
 */

/** What each kind of hole is called, and the class of its colour. */
export const HOLES = {
  gap: { name: "Gap in the recording", tone: "warn" },
  withheld: { name: "Withheld from this copy", tone: "staff" },
  damage: { name: "Damaged in the file", tone: "bad" },
};

/** Says over the stage why it shows nothing, or less than everything. */
export class Status {
  element = element("div", { class: "tr-status", role: "status" });
  #session;
  #endActions;
  #changed = changeDetector();

  /**
   * @param {Session} session
   * @param {Node[]} endActions
   */
  constructor(session, endActions) {
    this.#endActions = endActions;
    this.#session = session;
  }

  render() {
    const state = stateOf(this.#session);
    if (!this.#changed(state?.kind, state?.title, state?.detail)) return;
    this.element.replaceChildren();
    if (!state) return;
    const box = element("div", { class: `tr-state tr-${state.kind} ${state.tone ?? ""}` });
    box.append(element("strong", {}, state.title));
    if (state.detail) box.append(element("span", {}, state.detail));
    if (state.kind === "error") box.append(button({}, () => this.#session.match.connection.retry(), "Try again"));
    if (state.kind === "over") box.append(...this.#endActions);
    this.element.append(box);
  }
}

/**
 * @param {Session} session
 * @returns {State | null}
 */
function stateOf({ match, playback, nearby, things, hasPositions, knowsPositions, isOver }) {
  const { trouble } = match.connection;
  if (trouble) {
    const detail = trouble.retrying ? "The player keeps trying." : undefined;
    return { kind: "error", title: trouble.message, detail, tone: trouble.retrying ? "warn" : "bad" };
  }
  if (!match.overview) return { kind: "loading", title: "Loading the match…" };
  if (match.lastTick < 0 && !match.live) return { kind: "empty", title: "Nothing was recorded in this match." };
  if (playback.tick > match.lastTick || playback.starved) {
    const delay = match.overview.staff ? 0 : match.overview.delay_seconds;
    const title = match.lastTick < 0 ? "Waiting for the match to begin…" : "Waiting for more of the match…";
    return { kind: "waiting", title, detail: delay ? `It is shown ${delay} seconds late.` : undefined };
  }
  if (isOver) return { kind: "over", title: "The match is over." };
  if (!nearby) return { kind: "loading", title: "Loading…" };
  const hole = match.holeAt(playback.position);
  if (hole) {
    const detail = `${holeText(hole, match.rate)}.${things.length > 0 ? " Players are shown where they were last seen." : ""}`;
    return { kind: "hole", title: HOLES[hole.kind].name, detail, tone: HOLES[hole.kind].tone };
  }
  if (!knowsPositions) return { kind: "loading", title: "Loading…" };
  if (hasPositions && things.length === 0) return { kind: "empty", title: "Nobody is on the map at this moment." };
  return null;
}

/**
 * When a hole is, and its cause if that is known.
 * @param {Hole} hole
 * @param {number} rate
 */
export function holeText(hole, rate) {
  return `${rangeText(hole, rate)}${hole.cause ? `, records were lost: ${harmless(hole.cause)}` : ""}`;
}
