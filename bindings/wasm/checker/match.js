// What a match is, and the desk's player on it.

import { button, element, playerText } from "../../../remote/web/player/dom.js";
import { PlayerElement } from "../../../remote/web/player/element.js";
import { isolated, matchTime, parseMoment, shownName } from "../../../remote/web/player/text.js";
import { WorkerSource } from "../js/player/source.js";
import { factList, find } from "./page.js";

/** @import { Case, Checked, Recording } from "../js/worker/check.js" */
/** @import { Facts } from "../js/worker/watch.js" */

/** The player's own list has the rest. */
const NAMES_MAX = 64;
const DATE = new Intl.DateTimeFormat("en-GB", { dateStyle: "full", timeStyle: "long" });
const CLAIM = "only a claim, by the evidence that came with the recording";

customElements.define("tickreel-player", PlayerElement);

/** @type {WorkerSource | null} */
let playing = null;

export function closeMatch() {
  find("section", "match").hidden = true;
  find("div", "watched").replaceChildren();
  playing?.close();
  playing = null;
}

/**
 * Shows a match in place of any other, paused at its case's moment.
 * @param {Checked} checked
 * @param {Recording[]} recordings All that were checked.
 */
export function showMatch(checked, recordings) {
  closeMatch();
  const files = recordings.filter(({ name }) => checked.files.includes(name));
  const given = { names: files.map(({ name }) => name), blobs: files.map(({ blob }) => blob) };
  const player = new PlayerElement();
  const toMoment = () => player.overview && player.seek(parseMoment(player.overview, checked.case?.tick ?? "") ?? 0);
  let list = factList([]);
  let shown = "";
  /** @param {boolean} isComplete */
  const showFacts = async (isComplete) => {
    // If this fails, so does the player, which says why.
    const facts = await source.facts().catch(() => null);
    const now = JSON.stringify([facts, isComplete]);
    if (!facts || now === shown) return;
    shown = now;
    const next = factList([...caseRows(checked.case, facts, toMoment), ...matchRows(facts, isComplete)]);
    list.replaceWith(next);
    list = next;
  };
  // Whoever holds the files can read all of them, and may need what only staff saw in order to judge the case.
  const source = new WorkerSource(() => given, {
    showsPrivate: true,
    onOverview: () => void showFacts(false),
    onTimeline: ({ complete }) => void showFacts(complete),
  });
  playing = source;

  player.dataset.without = "copyLink";
  if (checked.case?.time) player.dataset.moment = checked.case.tick;
  if (checked.case?.subject) player.dataset.player = checked.case.subject;
  player.addEventListener("verdict", () => find("h2", "step-3").focus());
  find("div", "watched").replaceChildren(reminder(checked), list, player);
  find("section", "match").hidden = false;
  player.open(source);
}

/**
 * The verdict may be off the screen while the match is watched, so its tone is repeated here.
 * @param {Checked} checked
 */
function reminder({ name, tone, is_against_nothing }) {
  const text =
    tone === "bad"
      ? "fails its check. What follows may be false."
      : is_against_nothing
        ? "has not been checked for forgery. What follows is only what it says of itself."
        : tone === "good"
          ? "passes its check."
          : "passes its check only as far as the verdict above says.";
  return element("p", { class: `notice ${tone}` }, element("b", {}, playerText(name)), ` ${text}`);
}

/**
 * @param {Case | null} about
 * @param {Facts} facts
 * @param {() => void} toMoment
 * @returns {[string, Node[]][]}
 */
function caseRows(about, { players }, toMoment) {
  if (!about) return [];
  const { subject, time, tick } = about;
  /** @type {(value: string, source: string) => HTMLElement} */
  const line = (value, source) =>
    element(
      "span",
      {},
      element("b", {}, value),
      element("span", { class: "muted" }, ` (${about.is_claim ? CLAIM : source}) `),
    );
  const names = players.filter(({ id, name }) => id === subject && name).slice(0, NAMES_MAX);
  const who = [...names.map(({ name }) => isolated(name)), `id ${isolated(subject ?? "")}`].join(", ");
  const when = line(
    time ? `${time}, tick ${tick}` : `Tick ${tick}, which this copy does not show`,
    about.moment_source,
  );
  if (time) when.append(button({}, toMoment, "Go to the moment"));
  return [
    ["Accused", subject === null ? [] : [line(who, about.subject_source)]],
    ["Moment", [when]],
  ];
}

/**
 * @param {Facts} facts
 * @param {boolean} isComplete
 * @returns {[string, string[]][]}
 */
function matchRows(facts, isComplete) {
  /** @type {(names: string[], doubt: string | null) => string[]} */
  const listed = (names, doubt) => {
    const all = names.slice(0, NAMES_MAX).map(isolated);
    if (names.length > NAMES_MAX) all.push(`and ${names.length - NAMES_MAX} more`);
    const note = !isComplete ? " (so far)" : doubt ? ` (${doubt})` : "";
    return all.length > 0 ? [all.join(", ") + note] : [];
  };
  const players = facts.players.map(({ id, name }) => shownName(name, id));
  return [
    ["Recorded", [`${DATE.format(facts.start_ms)}, by the server’s clock; ${matchTime(facts.seconds, 1)} long`]],
    ["Game", facts.game ? [isolated(facts.game)] : []],
    ["Server", facts.server ? [isolated(facts.server)] : []],
    ["Map", listed(facts.maps.filter(Boolean), facts.map_doubt)],
    ["Players", listed(players, facts.players_doubt)],
  ];
}
