// Joins the form that opens a case to the player above it.
//
// The form is below the first screen, so a moderator does not see it change. The player therefore only suggests: what the
// moderator has chosen stays, and a sentence beside the button says what will be filed.

import { Times } from "./case-times.js";

/**
 * What this script uses of `<tickreel-player>`. Its ticks count from the match's first tick.
 * @typedef {HTMLElement & {
 *   overview: {last_tick: number | null, live: boolean} | null,
 *   tick: number,
 *   followed: string | null,
 *   selection: {from: number, to: number} | null,
 *   players: {id: string, name: string}[],
 *   follow(id: string | null): void,
 *   select(from: number, to: number): void,
 * }} Player
 */

/** @typedef {{from: number, to: number}} Range */

/** How much a range that is taken with one click has on each side: enough for what led up to a line, and the replies. */
const AROUND_SECONDS = 15;

/**
 * @param {HTMLElement} section
 * @param {string} name
 */
function input(section, name) {
  return /** @type {HTMLInputElement} */ (section.querySelector(`[name="${name}"]`));
}

/**
 * One of the buttons that take something from the player. They are hidden until this script can make them work.
 * @param {HTMLElement} section
 * @param {string} what
 * @param {() => void} take
 */
function offer(section, what, take) {
  const button = /** @type {HTMLButtonElement} */ (section.querySelector(`button[data-take="${what}"]`));
  button.addEventListener("click", take);
  button.hidden = false;
  return button;
}

/** @type {(tick: number | null, range: Range | null) => boolean} */
const isInside = (tick, range) => tick !== null && range !== null && range.from <= tick && tick <= range.to;

/**
 * A player's name, kept from reordering the words around it, and with their id if someone else has the same name.
 * @param {Player} player
 * @param {string} id
 */
function nameOf(player, id) {
  const name = player.players.find((each) => each.id === id)?.name || id;
  const isShared = player.players.some((each) => each.id !== id && each.name === name);
  return Object.assign(document.createElement("bdi"), { textContent: isShared ? `${name} (${id})` : name });
}

/**
 * Keeps the form's range and the player's selection the same, and suggests a moment. Seeking never moves the moment.
 * @param {HTMLElement} section
 * @param {Player} player
 * @returns {() => string} Says the times that would be filed.
 */
function joinRange(section, player) {
  const times = new Times(section.dataset.firstTick ?? "0", section.dataset.tickRate ?? "1");
  const from = input(section, "from");
  const to = input(section, "to");
  const at = input(section, "at");
  /** The selection that the fields stand for. What is being typed stays until the player has another. */
  let known = "";
  /** @type {"chosen" | "playhead" | "middle"} Where the moment is from. */
  let source = at.value ? "chosen" : "middle";

  const typedRange = () => {
    const [first, last] = [times.read(from.value), times.read(to.value)];
    return first !== null && last !== null && first <= last ? { from: first, to: last } : null;
  };

  const suggestMoment = () => {
    const range = typedRange();
    if (source === "chosen" || (source === "playhead" && isInside(times.read(at.value), range))) return;
    // Setting a range leaves the playhead on one of its ends, which says nothing about the offence.
    const tick = Math.floor(player.tick);
    source = range && range.from < tick && tick < range.to ? "playhead" : "middle";
    at.value = range ? times.show(source === "playhead" ? tick : (range.from + range.to) / 2) : "";
  };

  const check = () => {
    for (const field of [from, to, at]) {
      const isBad = field.value.trim() !== "" && times.read(field.value) === null;
      field.setCustomValidity(isBad ? `Give a time like 1:30.5, or a tick from ${times.first} on.` : "");
      // A running match may have grown since the player last asked, so the server judges that.
      const last = player.overview?.live ? null : (player.overview?.last_tick ?? null);
      if (last !== null && (times.read(field.value) ?? 0) > last) {
        field.setCustomValidity(`The match ends at ${times.show(last)}.`);
      }
    }
    if ([from, to, at].some((field) => field.validity.customError) || !from.value || !to.value) return;
    const range = typedRange();
    if (!range) to.setCustomValidity("The range ends before it starts.");
    else if (at.value.trim() && !isInside(times.read(at.value), range)) {
      at.setCustomValidity("The moment must be between From and To.");
    }
  };

  const selected = () => (player.selection ? `${player.selection.from}-${player.selection.to}` : "");
  const takeSelection = () => {
    known = selected();
    from.value = player.selection ? times.show(player.selection.from) : "";
    to.value = player.selection ? times.show(player.selection.to) : "";
    suggestMoment();
  };
  const onChange = () => {
    if (selected() !== known) takeSelection();
    check();
  };
  player.addEventListener("change", onChange);
  onChange();

  for (const field of [from, to]) {
    field.addEventListener("input", () => {
      const range = typedRange();
      if (range) {
        player.select(range.from, range.to);
        known = selected();
        suggestMoment();
      }
      check();
    });
  }
  at.addEventListener("input", () => {
    source = at.value.trim() ? "chosen" : "middle";
    check();
  });

  /** @param {number} tick */
  const chooseMoment = (tick) => {
    at.value = times.show(tick);
    source = "chosen";
    check();
  };
  /** @param {number} tick */
  const chooseAround = (tick) => {
    const reach = times.ticksIn(AROUND_SECONDS);
    player.select(Math.max(0, Math.floor(tick) - reach), Math.floor(tick) + reach);
    takeSelection();
    chooseMoment(tick);
  };
  const around = `Take ${2 * AROUND_SECONDS} s around`;
  offer(section, "moment", () => chooseMoment(player.tick));
  offer(section, "around", () => chooseAround(player.tick)).textContent = `${around} the playhead`;
  // A link, as from a search of the chat, starts playing at once, so the playhead has left its moment by now.
  const linked = Number(player.dataset.start ?? NaN);
  if (linked >= 0) {
    const label = `${around} ${times.showRoughly(linked)}, where you came in`;
    offer(section, "linked", () => chooseAround(linked)).textContent = label;
  }

  return () => {
    const range = typedRange();
    if (!range) return "with no range yet";
    const moment = at.value.trim() ? times.read(at.value) : (range.from + range.to) / 2;
    const span = `${times.showRoughly(range.from)} to ${times.showRoughly(range.to)}`;
    if (moment === null) return `${span}, but the moment is not a time`;
    return `at ${times.showRoughly(moment)}, ${isInside(moment, range) ? "" : "which is outside "}${span}`;
  };
}

/**
 * Offers the match's players in place of the text field, which stays in a game that records no players. It suggests the
 * followed player until the moderator chooses one, or goes on with the rest of the form.
 * @param {HTMLElement} section
 * @param {Player} player
 * @returns {() => string} Gives the id or the name that would be filed.
 */
function joinSubject(section, player) {
  const typed = input(section, "subject");
  const choice = Object.assign(document.createElement("select"), { name: "subject", required: true });
  let listed = "[]";
  /** It is kept apart from the list, which may not have this player until more of the match is read. */
  let wanted = typed.value;
  let isChosen = wanted !== "";

  const update = () => {
    const { players } = player;
    if (JSON.stringify(players) !== listed && players.length > 0) {
      listed = JSON.stringify(players);
      const options = players.map(({ id, name }) => new Option(name && name !== id ? `${name} (${id})` : id, id));
      options.sort((a, b) => a.text.localeCompare(b.text));
      choice.replaceChildren(new Option("Choose a player", ""), ...options);
      typed.replaceWith(choice);
    }
    // Panning the view ends following, and must not undo the suggestion.
    const followed = players.find(({ id }) => id === player.followed)?.id;
    if (followed !== undefined && !isChosen) wanted = followed;
    const found = players.find(({ id }) => id === wanted) ?? players.find(({ name }) => wanted && name === wanted);
    choice.value = found?.id ?? "";
    takeFollowed.hidden = followed === undefined || followed === choice.value;
    if (followed !== undefined) takeFollowed.querySelector("bdi")?.replaceWith(nameOf(player, followed));
  };
  /** @param {string} id */
  const choose = (id) => {
    wanted = id;
    isChosen = true;
    update();
  };
  const takeFollowed = offer(section, "followed", () => {
    choose(player.followed ?? wanted);
    choice.focus();
  });
  player.addEventListener("change", update);
  update();
  typed.addEventListener("input", () => choose(typed.value));
  choice.addEventListener("input", () => {
    choose(choice.value);
    if (choice.value) player.follow(choice.value);
  });
  // Whoever works in the form has seen who is in it.
  for (const type of ["input", "click"]) section.addEventListener(type, () => (isChosen ||= wanted !== ""));

  return () => (typed.isConnected ? typed.value.trim() : choice.value);
}

const section = document.getElementById("open-case");
const player = /** @type {Player | null} */ (document.querySelector("tickreel-player"));
const filing = document.getElementById("filing");
if (section && player && filing) {
  await customElements.whenDefined("tickreel-player");
  const when = joinRange(section, player);
  const who = joinSubject(section, player);
  const say = () => {
    const sentence = document.createElement("span");
    sentence.append("Against ", who() ? nameOf(player, who()) : "nobody", `, ${when()}`);
    // A screen reader repeats it whenever it is replaced.
    if (sentence.textContent !== filing.textContent) filing.replaceChildren(sentence);
  };
  player.addEventListener("change", say);
  for (const type of ["input", "click"]) section.addEventListener(type, say);
  say();
}
