// What the desk says of a bug report. Ticks are the server's, counted from the match's first.

/**
 * @typedef {object} ClientLine
 * @property {number} tick
 * @property {number | null} unheard For how many seconds the client had heard nothing from the server, if over one.
 * @property {"mark" | "input" | "log" | "other"} kind
 * @property {string} text
 */

/** @typedef {Pick<ClientLine, "tick" | "unheard">} Shot */

/**
 * @typedef {object} Beside
 * @property {number} from The first tick that the report covers.
 * @property {number} to The last.
 * @property {ClientLine[]} lines
 * @property {Shot[]} shots
 * @property {number[]} report_shots The numbers of the screenshots that were taken for a report's mark.
 * @property {number} shot_life_ticks For how long a screenshot stands for what the player saw.
 * @property {string[]} notes
 */

/**
 * Fetches from the desk, and throws an error with words for the viewer unless that works.
 * @param {string} url
 */
export async function ask(url) {
  // Only a lapsed sign-in is redirected.
  const response = await fetch(url, { redirect: "manual" }).catch(() => null);
  if (!response) throw new Error("the server cannot be reached");
  if (response.ok) return response;
  if (response.type === "opaqueredirect" || response.status === 401) throw new Error(SIGNED_OUT);
  throw new Error(causeOf(response.status, response.headers.get("content-type"), await response.text()));
}

export const SIGNED_OUT = "you are signed out; reload the page to sign in";

/**
 * Why a request has failed. The desk says so in plain text, and a proxy in front of it with a page.
 * @param {number} status
 * @param {string | null} type
 * @param {string} body
 */
export function causeOf(status, type, body) {
  return (type?.startsWith("text/plain") && body.trim()) || `the server has answered with the status ${status}`;
}

/**
 * Makes a sentence of one of the server's clauses, which start in lower case and have no full stop.
 * @param {string} clause
 */
export function sentence(clause) {
  return `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`;
}

/** @param {number} seconds */
export function unheardText(seconds) {
  return `nothing from the server for ${seconds.toFixed(1)} s`;
}
