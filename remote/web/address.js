// Addresses that name a moment of a match.

/** Browsers limit how often a page may change its address, and a drag seeks on every frame. */
export const ADDRESS_DELAY_MS = 200;

/**
 * An absolute address, made to open at one of the game's own ticks.
 * @param {string} address
 * @param {string | null} tick Null for the start of a match, or the edge of a running one.
 */
export function withTick(address, tick) {
  const url = new URL(address);
  if (tick === null) url.searchParams.delete("tick");
  else url.searchParams.set("tick", tick);
  return url.href;
}
