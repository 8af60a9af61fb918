import { element } from "./dom.js";

const NAMES = /** @type {const} */ (["panel", "raised", "line", "text", "muted", "accent", "warn", "bad", "staff"]);

/**
 * What `--team-0` and the others in `styles/base.css` look like. Their order puts first the pairs that are easiest to tell
 * apart with any kind of colour blindness.
 */
const TEAM_HUES = ["blue", "orange", "green", "purple", "red", "yellow", "cyan", "grey"];

/** @typedef {Record<(typeof NAMES)[number], string> & {teams: string[], font: string}} Theme */

/**
 * The style sheets' colours as they apply to `host` now, for drawing on a canvas.
 * @param {HTMLElement} host
 * @returns {Theme}
 */
export function readTheme(host) {
  const probe = host.appendChild(element("span", { hidden: "" }));
  // A high-contrast mode would otherwise report one colour for all teams, and for the ground.
  probe.style.setProperty("forced-color-adjust", "none");
  const resolve = (/** @type {string} */ name) => {
    probe.style.color = `var(--${name})`;
    return getComputedStyle(probe).color;
  };
  const theme = {
    ...Object.fromEntries(NAMES.map((name) => [name, resolve(name)])),
    teams: TEAM_HUES.map((_, slot) => resolve(`team-${slot}`)),
    font: getComputedStyle(host).fontFamily,
  };
  probe.remove();
  return /** @type {Theme} */ (theme);
}

/**
 * Gives each team one of the theme's team colours. A team that is named after a colour gets that one.
 * @param {string[]} teams In an order that does not depend on the playhead.
 * @returns {Map<string, number>}
 */
export function teamSlots(teams) {
  /** @type {Map<string, number>} */
  const slots = new Map();
  const free = new Set(TEAM_HUES.keys());
  for (const team of teams) {
    const words = team.toLowerCase().split(/[^a-z]+/);
    const slot = TEAM_HUES.findIndex((hue) => words.includes(hue));
    if (free.delete(slot)) slots.set(team, slot);
  }
  for (const team of teams) {
    if (slots.has(team)) continue;
    const slot = free.values().next().value ?? hashedSlot(team);
    free.delete(slot);
    slots.set(team, slot);
  }
  return slots;
}

/**
 * A colour that depends only on `text`, for players without a team.
 * @param {string} text
 */
export function hashedSlot(text) {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (hash * 31 + text.charCodeAt(at)) >>> 0;
  return hash % TEAM_HUES.length;
}
