// One match's verdict, in the command's words, with what the reader should make of it.

import { button, element, playerText } from "../../../remote/web/player/dom.js";
import { harmless } from "../../../remote/web/player/text.js";
import { factList, fingerprint } from "./page.js";

/** @import { Checked } from "../js/worker/check.js" */

/**
 * @param {Checked} checked
 * @param {(() => void) | null} watch Shows the match, if there are several to choose from.
 */
export function verdictCard(checked, watch) {
  const { name, tone, headline, findings, notes, signer } = checked;
  /** @type {[string, (Node | string)[]][]} */
  const rows = findings.map(([label, lines]) => [label, lines.map((line) => playerText(line))]);
  const card = element(
    "article",
    { class: `notice verdict ${tone ?? "unchecked"}` },
    element("p", {}, playerText(name)),
    element("h3", { class: "sentence" }, harmless(tone ? headline : `not checked: ${headline}`)),
    ...[...notes, ...advice(checked)].map((text) => element("p", { class: "sentence" }, harmless(text))),
  );
  if (rows.length > 0) card.append(factList([...rows, ["Signed with", signer ? [fingerprint(signer)] : []]]));
  if (watch) card.append(button({ "aria-label": `Watch ${harmless(name)}` }, watch, "Watch this match"));
  return card;
}

/** @param {Checked} checked */
function advice({ tone, is_against_nothing }) {
  if (tone === null) return [];
  if (tone === "bad") {
    return ["Do not rely on this copy. If you may have the wrong key, evidence or hash, fetch it again and retry."];
  }
  if (is_against_nothing) {
    return ["Anyone could have made or changed this recording. To find out, add something that you trust in step 2."];
  }
  return ["This holds only if what you trusted in step 2 really came from where you said."];
}
