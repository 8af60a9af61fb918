/** @import { Commands } from "./commands.js" */

/**
 * The keys, in groups. Each row has what the help says, and the command of each `KeyboardEvent.key`. They are the
 * desktop viewer's, with more for the camera and the players.
 * @param {boolean} selectable
 * @returns {Record<string, [string, Record<string, keyof Commands>][]>}
 */
export const keyGroups = (selectable) => ({
  Playback: [
    ["Play or pause", { " ": "toggle", k: "toggle" }],
    ["5 seconds back or forward", { ArrowLeft: "back", ArrowRight: "forward", j: "back", l: "forward" }],
    ["One tick back or forward", { ",": "stepBack", ".": "stepForward" }],
    ["Slower or faster", { ArrowDown: "slower", ArrowUp: "faster", "<": "slower", ">": "faster" }],
    ["Normal speed", { Backspace: "normalSpeed" }],
    ["Go live", { v: "goLive" }],
  ],
  Timeline: [
    ["Previous or next mark", { PageUp: "previousMark", PageDown: "nextMark", "[": "previousMark", "]": "nextMark" }],
    ["The start or the end", { Home: "toStart", End: "toEnd" }],
    ["Go to a tick or a time", { g: "goTo" }],
    [
      selectable ? "Start or end the case’s range here" : "Loop from here, or to here",
      { a: "rangeFrom", b: "rangeTo" },
    ],
    [selectable ? "Clear the case’s range" : "Clear the loop", { x: "clearRange" }],
    ["Zoom the timeline in or out", { z: "zoomTimelineIn", "Shift+z": "zoomTimelineOut" }],
  ],
  Map: [
    ["Follow the next or previous player", { n: "nextPlayer", "Shift+n": "previousPlayer" }],
    ["Stop following", { u: "unfollow" }],
    ["Zoom in or out", { "+": "zoomIn", "=": "zoomIn", "-": "zoomOut" }],
    [
      "Pan",
      {
        "Shift+ArrowLeft": "panLeft",
        "Shift+ArrowRight": "panRight",
        "Shift+ArrowUp": "panUp",
        "Shift+ArrowDown": "panDown",
      },
    ],
    ["Show the whole map", { 0: "fit" }],
  ],
  Page: [
    ["Copy a link to this moment", { c: "copyLink" }],
    ["Search the log", { "/": "search" }],
    ["Show what was checked", { i: "showChecks" }],
    ["Hide the side panel, or all controls", { p: "toggleSide", h: "toggleControls" }],
    ["Full screen", { f: "fullScreen" }],
    ["Show these keys", { "?": "help" }],
  ],
});

const COMMANDS = new Map(
  Object.values(keyGroups(false)).flatMap((rows) => rows.flatMap(([, keys]) => Object.entries(keys))),
);

/** These go on scrolling the page while the focus is outside the player. */
const SCROLLING = ["ArrowUp", "ArrowDown", "PageUp", "PageDown", "Home", "End"];

/**
 * The command that a key press asks of the player at `root`, unless the press is meant for something else.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} root
 * @returns {keyof Commands | undefined}
 */
export function commandOf(event, root) {
  const { target } = event;
  // Many layouts type brackets with AltGr, which Windows reports as Control and Alt.
  const modified = event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"));
  if (event.defaultPrevented || modified || !(target instanceof Element)) return;
  if (target.closest("input, textarea, dialog")) return;
  if (!root.contains(target) && (!target.matches("body, main, summary") || SCROLLING.includes(event.key))) return;
  if (event.key === " " && target.matches("button, select, summary")) return;
  if (target.closest("select") && (event.key.length > 1 || /\d/.test(event.key))) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  return (event.shiftKey ? COMMANDS.get(`Shift+${key}`) : undefined) ?? COMMANDS.get(key);
}
