// Numbers, times and players' text, as the viewer reads them.

/** @import { Line, Overview, Ticks } from "./source.js" */

/** Control characters, line breaks, and whatever changes the direction of the text around it. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
/** Real scripts stack a few accents on a letter. Dozens would cover the lines above and below. */
const STACKED_MARKS = /(\p{M}{4})\p{M}+/gu;
const VISIBLE = /[^\s\p{Default_Ignorable_Code_Point}\u2800]/u;

/** How much of a name is shown beside what the player said or did. */
export const NAME_LENGTH_MAX = 40;

const NUMBER = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const WHOLE_NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const LARGE_NUMBER = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, notation: "compact" });
const TIME_OF_DAY = new Intl.DateTimeFormat("en", {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
  timeZoneName: "short",
});

/**
 * Text from a demo, made unable to disturb what is around it. The viewer sees U+FFFD where something was taken out.
 * @param {string} text
 */
export function harmless(text) {
  return text.replaceAll("\t", " ").replace(UNSAFE, "\ufffd").replace(STACKED_MARKS, "$1");
}

/**
 * Text from a demo, for use inside a longer string, where a `<bdi>` element cannot be used.
 * @param {string} text
 */
export function isolated(text) {
  return `\u2068${harmless(text)}\u2069`;
}

/**
 * A player's name, or their id if the name shows nothing.
 * @param {string | null | undefined} name
 * @param {string | null} id
 */
export function shownName(name, id) {
  return name && VISIBLE.test(name) ? name : `#${id ?? ""}`;
}

/**
 * @param {string} text
 * @param {number} length In code points.
 */
export function shortened(text, length) {
  const characters = [...text];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : text;
}

/**
 * A mark's text without the id of its subject, which the server puts in brackets at the end.
 * @param {Line} mark
 */
export function withoutSubject({ text, player }) {
  const ending = ` (${player})`;
  return text.endsWith(ending) ? text.slice(0, -ending.length) : text;
}

/**
 * A mark in one string, for a tooltip or a screen reader.
 * @param {Line} mark
 * @param {string | null} subject The name of its subject, if that is known.
 */
export function markText(mark, subject) {
  const text = isolated(shortened(subject === null ? mark.text : withoutSubject(mark), 120));
  const name = subject === null ? "" : ` (${isolated(shortened(subject, NAME_LENGTH_MAX))})`;
  return `${mark.private ? "Staff only: " : ""}${text}${name}`;
}

/** @param {number} value */
export function formatNumber(value) {
  const size = Math.abs(value);
  return (size >= 10_000 ? LARGE_NUMBER : size >= 100 ? WHOLE_NUMBER : NUMBER).format(value);
}

/**
 * The time since the match began, as in `1:23` or `1:02:03.4`.
 * @param {number} tick
 * @param {number} rate
 * @param {number} places Digits after the point.
 */
export function matchTime(tick, rate, places = 0) {
  const unit = 10 ** places;
  // The small addition keeps a whole second from being rounded down to the one before.
  const units = Math.floor((Math.max(tick, 0) / rate) * unit + 1e-6);
  const seconds = Math.floor(units / unit);
  const pad = (/** @type {number} */ value) => String(value).padStart(2, "0");
  const minutes = Math.floor(seconds / 60);
  const start = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${pad(minutes % 60)}`;
  return `${start}:${pad(seconds % 60)}${places ? `.${String(units % unit).padStart(places, "0")}` : ""}`;
}

/**
 * @param {Ticks} ticks
 * @param {number} rate
 */
export function rangeText({ from, to }, rate) {
  const [start, end] = [matchTime(from, rate, 1), matchTime(to, rate, 1)];
  return start === end ? start : `${start} to ${end}`;
}

/**
 * The time of day at `tick` in the viewer's time zone, or nothing if the demo does not tell.
 * @param {Overview} overview
 * @param {number} tick
 */
export function wallTime(overview, tick) {
  const anchor = overview.clock.findLast(([from]) => from <= tick) ?? overview.clock[0];
  const date = new Date(anchor ? anchor[1] + ((tick - anchor[0]) / overview.tick_rate) * 1000 : NaN);
  return Number.isNaN(date.getTime()) ? "" : TIME_OF_DAY.format(date);
}

/**
 * The game's own number of a tick, which is what links and the other tools use.
 * @param {Overview} overview
 * @param {number} tick
 */
export function gameTick(overview, tick) {
  return String(BigInt(overview.first_tick) + BigInt(tick));
}

/**
 * Reads one of the game's ticks (`1842`) or a time (`1:30`, `90s`). The result may lie outside the match.
 * @param {Overview} overview
 * @param {string} text
 * @returns {number | null}
 */
export function parseMoment(overview, text) {
  const typed = text.trim().toLowerCase();
  if (/^\d+$/.test(typed)) return Number(BigInt(typed) - BigInt(overview.first_tick));
  if (!/^(\d+(\.\d+)?\s*s|\d+(:[0-5]?\d){1,2}(\.\d+)?)$/.test(typed)) return null;
  const seconds = typed.split(":").reduce((sum, part) => sum * 60 + parseFloat(part), 0);
  return Math.ceil(seconds * overview.tick_rate - 1e-6);
}

/**
 * Text as a search compares it: without letter case or accents.
 * @param {string} text
 */
export function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}
