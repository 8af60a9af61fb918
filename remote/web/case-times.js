/** Turns ticks into the form's times and back, in whole numbers, so that the server reads the very tick that was chosen. */
export class Times {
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
   * The time in whole seconds, as the player's clock shows it.
   * @param {number} tick
   */
  showRoughly(tick) {
    return this.show(tick).replace(/\.\d+$/, "");
  }

  /** @param {number} seconds A whole number. */
  ticksIn(seconds) {
    return Number((BigInt(seconds) * this.ticks) / this.seconds);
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
