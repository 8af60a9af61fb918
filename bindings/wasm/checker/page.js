// Small helpers for the checker's page. Text from a file only ever becomes text nodes.

import { element } from "../../../remote/web/player/dom.js";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} id
 */
export function find(tag, id) {
  return /** @type {HTMLElementTagNameMap[Tag]} */ (document.querySelector(`${tag}#${id}`));
}

/**
 * Tells someone who uses a screen reader what has happened elsewhere on the page.
 * @param {string} text
 */
export function announce(text) {
  find("p", "news").textContent = text;
}

/**
 * A key's digits in groups, for comparing by eye. All are shown, since a forger can find a key that matches a few.
 * @param {string} digits
 */
export function fingerprint(digits) {
  return element("code", { class: "fingerprint" }, digits.replace(/.{4}(?!$)/g, "$& "));
}

/**
 * A list of labels, each with its lines. A label without lines is left out.
 * @param {[string, (Node | string)[]][]} rows
 */
export function factList(rows) {
  const shown = rows.filter(([, lines]) => lines.length > 0);
  const items = shown.flatMap(([label, lines]) => [
    element("dt", {}, label),
    ...lines.map((line) => element("dd", {}, line)),
  ]);
  return element("dl", { class: "facts" }, ...items);
}

/** @param {number} bytes */
export function sizeText(bytes) {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
