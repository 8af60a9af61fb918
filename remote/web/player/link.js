import { gameTick } from "./text.js";

/** @import { Overview } from "./source.js" */

/**
 * This page's address, made to open at a moment and follow a player.
 * @param {Overview} overview
 * @param {number | null} tick Null for the edge of a running match.
 * @param {string | null} player
 */
export function linkTo(overview, tick, player) {
  const url = new URL(location.href);
  for (const name of ["t", "tick", "player"]) url.searchParams.delete(name);
  if (tick !== null) url.searchParams.set("tick", gameTick(overview, tick));
  if (player !== null) url.searchParams.set("player", player);
  url.hash = "";
  return url.href;
}
