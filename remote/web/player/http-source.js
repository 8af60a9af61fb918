import { SourceError } from "./source.js";

/** @import { DeskSource } from "./source.js" */

/** Well above the 10 seconds for which the server holds a request at a live match's edge. */
const SILENCE_MS_MAX = 45_000;

/**
 * The source that asks `tickreel serve`. Nothing else in the player uses the network.
 * @param {string} url The match's `/data/` address.
 * @returns {DeskSource}
 */
export function httpSource(url) {
  /** @type {(id: string, query: string, signal: AbortSignal) => Promise<any>} */
  const ask = (id, query, signal) => get(`${url}?id=${encodeURIComponent(id)}&${query}`, signal);
  return {
    overview: (signal) => get(`${url}?overview`, signal),
    stretch: (id, from, raw, signal) => ask(id, `stretch=${from}${raw ? "&raw=1" : ""}`, signal),
    timeline: (id, signal) => ask(id, "timeline", signal),
    log: (id, index, signal) => ask(id, `log=${index}`, signal),
    motion: (id, player, signal) => ask(id, `motion=${encodeURIComponent(player ?? "")}`, signal),
    verdict: (id, signal) => ask(id, "verdict", signal),
  };
}

/**
 * The JSON at `url`, or null if the answer is empty.
 * @param {string} url
 * @param {AbortSignal} signal
 * @returns {Promise<any>}
 */
async function get(url, signal) {
  signal.throwIfAborted();
  // A signal of its own, since listeners would pile up on one that lasts as long as the page.
  const request = new AbortController();
  const abort = () => request.abort();
  const timer = setTimeout(abort, SILENCE_MS_MAX);
  signal.addEventListener("abort", abort);
  try {
    // Only a lapsed sign-in is redirected, and the page that it leads to is no data.
    const response = await fetch(url, { signal: request.signal, redirect: "manual" });
    if (!response.ok) throw refusal(response.type === "opaqueredirect" ? 401 : response.status);
    return response.status === 204 ? null : await response.json();
  } catch (error) {
    signal.throwIfAborted();
    throw error instanceof SourceError ? error : new SourceError("busy", "The server cannot be reached.");
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
  }
}

/** @param {number} status */
function refusal(status) {
  if (status === 410) return new SourceError("stale", "The match has changed on the server.");
  if (status === 404) return new SourceError("refused", "The server no longer has this match.");
  if ([401, 403].includes(status)) return new SourceError("refused", "You are signed out. Reload the page to sign in.");
  if ([408, 429, 502, 503, 504].includes(status)) return new SourceError("busy", "The server is busy.");
  return new SourceError("refused", `The server could not read the match (status ${status}).`);
}
