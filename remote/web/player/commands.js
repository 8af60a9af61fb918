import { askMoment, showKeys, showLink } from "./dialogs.js";
import { linkTo } from "./link.js";
import { ZOOM_STEP } from "./stage.js";
import { isolated, markText, matchTime, rangeText } from "./text.js";

/** @import { Session } from "./session.js" */
/** @typedef {ReturnType<typeof commandsFor>} Commands */

const SKIP_SECONDS = 5;
const PAN_PIXELS = 60;

/**
 * All that a key or a button can do.
 * @param {Session} session
 * @param {HTMLElement} root
 * @param {{stage: import("./stage.js").Stage, log: import("./log.js").Log, roster: import("./roster.js").Roster}} views
 */
export function commandsFor(session, root, { stage, log, roster }) {
  const { match, playback, axis } = session;

  /** @param {1 | -1} direction */
  function goToMark(direction) {
    // While playing, the playhead leaves a mark at once, and "previous" would never get past it.
    const before = playback.tick - (playback.playing ? match.rate * playback.speed : 0);
    const { marks } = session;
    const mark =
      direction > 0 ? marks.find(({ tick }) => tick > playback.tick) : marks.findLast(({ tick }) => tick < before);
    if (!mark) return session.say(direction > 0 ? "There is no later mark" : "There is no earlier mark");
    playback.seek(mark.tick);
    session.say(`${matchTime(mark.tick, match.rate)} ${markText(mark, session.subjectOf(mark))}`);
  }

  /** @param {1 | -1} direction */
  function followNeighbour(direction) {
    const { ids } = roster;
    const at = session.followed === null ? -1 : ids.indexOf(session.followed);
    const id = ids.at((direction > 0 ? at + 1 : Math.max(at, 0) - 1) % ids.length);
    if (id === undefined) return;
    session.follow(id);
    session.say(`Following ${isolated(session.nameOf(id))}`);
  }

  /** @param {"from" | "to"} end */
  function setRangeEnd(end) {
    const { tick } = playback;
    const range = { from: 0, to: match.lastTick, ...session.range, [end]: tick };
    // An end that is set beyond the other starts a new range.
    if (range.from > range.to) Object.assign(range, { from: 0, to: match.lastTick, [end]: tick });
    // A moderator's range is for a case, and repeats only if they ask for that.
    session.setRange(range, !session.selectable || playback.loop !== null);
    session.say(`${session.selectable ? "The case’s range is" : "Looping"} ${rangeText(range, match.rate)}`);
  }

  /** @param {number} steps */
  function changeSpeed(steps) {
    playback.changeSpeed(steps);
    session.say(`Speed ${playback.speed}×`);
  }

  /** @param {number} factor */
  function zoomTimeline(factor) {
    axis.zoomBy(factor, playback.tick);
    session.redraw();
  }

  async function copyLink() {
    if (!match.overview) return;
    const link = linkTo(match.overview, playback.tick, session.followed);
    try {
      await navigator.clipboard.writeText(link);
      session.say(match.overview.staff ? "Link copied. It opens only for staff." : "Link copied");
    } catch {
      // Browsers give the clipboard only to pages that came over HTTPS or from the same machine.
      showLink(root, link);
    }
  }

  return {
    toggle: () => playback.toggle(),
    back: () => playback.skip(-SKIP_SECONDS),
    forward: () => playback.skip(SKIP_SECONDS),
    stepBack: () => playback.step(-1),
    stepForward: () => playback.step(1),
    slower: () => changeSpeed(-1),
    faster: () => changeSpeed(1),
    normalSpeed: () => playback.setSpeed(1),
    previousMark: () => goToMark(-1),
    nextMark: () => goToMark(1),
    toStart: () => playback.seek(0),
    toEnd: () => playback.seek(match.lastTick),
    goLive: () => playback.goLive(),
    goTo: () => askMoment(root, session),
    rangeFrom: () => setRangeEnd("from"),
    rangeTo: () => setRangeEnd("to"),
    clearRange: () => session.setRange(null),
    nextPlayer: () => followNeighbour(1),
    previousPlayer: () => followNeighbour(-1),
    unfollow: () => session.follow(null),
    zoomIn: () => stage.zoom(ZOOM_STEP),
    zoomOut: () => stage.zoom(1 / ZOOM_STEP),
    fit: () => stage.fit(),
    panLeft: () => stage.pan({ x: PAN_PIXELS, y: 0 }),
    panRight: () => stage.pan({ x: -PAN_PIXELS, y: 0 }),
    panUp: () => stage.pan({ x: 0, y: PAN_PIXELS }),
    panDown: () => stage.pan({ x: 0, y: -PAN_PIXELS }),
    zoomTimelineIn: () => zoomTimeline(2),
    zoomTimelineOut: () => zoomTimeline(1 / 2),
    search() {
      root.classList.remove("tr-no-side", "tr-bare");
      log.focusSearch();
    },
    toggleSide: () => void root.classList.toggle("tr-no-side"),
    toggleControls() {
      if (root.classList.toggle("tr-bare")) session.say("Press H to show the controls");
    },
    fullScreen() {
      // An embedded player is laid out by the width of its frame, so the frame has to grow with it.
      const whole = root.closest(".tr-frame") ?? root;
      const done = document.fullscreenElement ? document.exitFullscreen() : whole.requestFullscreen?.();
      done?.catch(() => session.say("The browser does not allow full screen"));
    },
    showChecks: () => void root.dispatchEvent(new Event("verdict")),
    copyLink: () => void copyLink(),
    help: () => showKeys(root, session),
  };
}
