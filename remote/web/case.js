// The cases' pages: joins the form that opens a case to the player above it, and makes the copy buttons work.

/**
 * What this script uses of `<tickreel-player>`. Its ticks count from the match's first tick.
 * @typedef {HTMLElement & {
 *   overview: {last_tick: number | null, live: boolean} | null,
 *   tick: number,
 *   followed: string | null,
 *   selection: {from: number, to: number} | null,
 *   players: {id: string, name: string}[],
 *   seek(tick: number): void,
 *   follow(id: string | null): void,
 *   select(from: number, to: number): void,
 * }} Player
 */

/** How long a copy button says what it has done. */
const COPIED_MS = 2000;

/** Turns ticks into the form's times and back, in whole numbers, so that the server reads the very tick that was chosen. */
class Times {
  /**
   * @param {string} firstTick The game's own number of the match's first tick.
   * @param {string} rate Ticks per second, like `64` or `200/3`.
   */
  constructor(firstTick, rate) {
    const [ticks = "1", seconds = "1"] = rate.split("/");
    this.first = BigInt(firstTick);
    this.ticks = BigInt(ticks);
    this.seconds = BigInt(seconds);
    // Enough decimals that every tick has a time of its own.
    this.places = 1;
    while (10n ** BigInt(this.places) * this.seconds < this.ticks) this.places += 1;
  }

  /**
   * The tick's start, rounded up so that it lies inside the tick.
   * @param {number} tick
   */
  show(tick) {
    const unit = 10n ** BigInt(this.places);
    const units = (BigInt(Math.floor(tick)) * this.seconds * unit + this.ticks - 1n) / this.ticks;
    const whole = units / unit;
    /** @type {(value: bigint, digits?: number) => string} */
    const pad = (value, digits = 2) => String(value).padStart(digits, "0");
    const minutes = whole < 3600n ? String(whole / 60n) : `${whole / 3600n}:${pad((whole / 60n) % 60n)}`;
    return `${minutes}:${pad(whole % 60n)}.${pad(units % unit, this.places)}`;
  }

  /**
   * Reads `1:30.5`, `1:02:03`, `90s` or a tick number of the game's. Null if it is none of these, or before the match.
   * @param {string} text
   */
  read(text) {
    const typed = text.trim().toLowerCase();
    if (/^\d+$/.test(typed)) return BigInt(typed) < this.first ? null : Number(BigInt(typed) - this.first);
    const found = /^(\d+(?::[0-5]?\d){1,2})(?:\.(\d{1,9}))?$/.exec(typed) ?? /^(\d+)(?:\.(\d{1,9}))? *s$/.exec(typed);
    if (!found) return null;
    const [, clock = "", decimals = ""] = found;
    const whole = clock.split(":").reduce((sum, part) => sum * 60n + BigInt(part), 0n);
    const unit = 10n ** BigInt(decimals.length);
    return Number(((whole * unit + BigInt(decimals)) * this.ticks) / (this.seconds * unit));
  }
}

/**
 * @param {HTMLElement} section
 * @param {string} name
 */
function input(section, name) {
  return /** @type {HTMLInputElement} */ (section.querySelector(`input[name="${name}"]`));
}

/**
 * Keeps the form's range and the player's selection the same.
 * @param {HTMLElement} section
 * @param {Player} player
 */
function joinRange(section, player) {
  const times = new Times(section.dataset.firstTick ?? "0", section.dataset.tickRate ?? "1");
  const from = input(section, "from");
  const to = input(section, "to");
  const at = input(section, "at");
  /** The selection that the fields stand for. What is being typed stays until the player has another. */
  let known = "";
  let isTyping = false;

  const typedRange = () => {
    const [first, last] = [times.read(from.value), times.read(to.value)];
    return first !== null && last !== null && first <= last ? { from: first, to: last } : null;
  };
  /** @type {(tick: number | null, range: {from: number, to: number} | null) => boolean} */
  const isInside = (tick, range) => tick !== null && range !== null && range.from <= tick && tick <= range.to;

  /** The playhead if that is in the range. Otherwise the moment stays while it fits, and else is the middle. */
  const suggestMoment = () => {
    const range = typedRange();
    const fits = isInside(times.read(at.value), range);
    if (!range || (fits && at.dataset.source === "typed")) return;
    if (isInside(Math.floor(player.tick), range)) {
      at.value = times.show(player.tick);
      at.dataset.source = "playhead";
    } else if (!fits || at.dataset.source === "middle") {
      at.value = times.show((range.from + range.to) / 2);
      at.dataset.source = "middle";
    }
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
    if (isTyping) return;
    if (selected() !== known) {
      known = selected();
      from.value = player.selection ? times.show(player.selection.from) : "";
      to.value = player.selection ? times.show(player.selection.to) : "";
      if (!player.selection) at.value = "";
    }
    if (document.activeElement !== at) suggestMoment();
    check();
  };
  player.addEventListener("change", takeSelection);
  takeSelection();

  for (const field of [from, to]) {
    field.addEventListener("input", () => {
      const range = typedRange();
      if (range) {
        isTyping = true;
        player.select(range.from, range.to);
        isTyping = false;
        known = selected();
        if (at.dataset.source !== "typed") suggestMoment();
      }
      check();
    });
  }
  at.addEventListener("input", () => {
    at.dataset.source = "typed";
    check();
  });
}

/**
 * Offers the match's players in place of the text field, and keeps the choice and the followed player the same. The text
 * field stays in a game that records no players.
 * @param {HTMLElement} section
 * @param {Player} player
 */
function joinSubject(section, player) {
  const typed = input(section, "subject");
  const choice = Object.assign(document.createElement("select"), { name: "subject", required: true });
  let listed = "[]";
  /** @type {string | null} */
  let followed = null;

  const takePlayers = () => {
    const players = JSON.stringify(player.players);
    if (players !== listed && player.players.length > 0) {
      listed = players;
      const chosen = typed.isConnected ? typed.value : choice.value;
      const options = player.players.map(
        ({ id, name }) => new Option(name && name !== id ? `${name} (${id})` : id, id),
      );
      options.sort((a, b) => a.text.localeCompare(b.text));
      choice.replaceChildren(new Option("Choose a player", ""), ...options);
      choice.value = player.players.find(({ id, name }) => id === chosen || name === chosen)?.id ?? "";
      typed.replaceWith(choice);
    }
    // Panning the view ends following, and must not undo the choice.
    if (player.followed !== followed && player.players.some(({ id }) => id === player.followed)) {
      choice.value = player.followed ?? "";
      followed = player.followed;
    }
    if (player.followed === null) followed = null;
  };
  player.addEventListener("change", takePlayers);
  takePlayers();
  choice.addEventListener("change", () => {
    if (choice.value) player.follow(choice.value);
  });
}

/** @param {HTMLButtonElement} button */
function enableCopying(button) {
  const field = /** @type {HTMLInputElement} */ (document.getElementById(button.dataset.copy ?? ""));
  const label = button.textContent;
  button.hidden = false;
  button.addEventListener("click", async () => {
    field.select();
    // Browsers give the clipboard only to pages on HTTPS or this computer. Elsewhere the old command still works.
    const isCopied = await navigator.clipboard?.writeText(field.value).then(
      () => true,
      () => false,
    );
    button.textContent = isCopied || document.execCommand("copy") ? "Copied" : "Selected: now copy it";
    setTimeout(() => (button.textContent = label), COPIED_MS);
  });
}

for (const button of document.querySelectorAll("button")) {
  if (button.dataset.copy) enableCopying(button);
}

// Behind a proxy that adds a prefix, only the browser knows the site's address.
for (const field of document.querySelectorAll("input")) {
  if (field.dataset.relative) field.value = new URL(field.dataset.relative, location.href).href;
}

const section = document.getElementById("open-case");
const player = /** @type {Player | null} */ (document.querySelector("tickreel-player"));
if (section && player) {
  await customElements.whenDefined("tickreel-player");
  joinRange(section, player);
  joinSubject(section, player);
}

export {};
