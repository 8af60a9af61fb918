// Shows the inputs, each with a way to remove it, and asks where each key, evidence and hash came from.

import { button, element, icon, playerText } from "../../../remote/web/player/dom.js";
import { harmless } from "../../../remote/web/player/text.js";
import { find, fingerprint, sizeText } from "./page.js";

/** @import { Inputs, Offer } from "./inputs.js" */

const KINDS = { key: "Public key", evidence: "Evidence", hash: "Hash", digits: "Public key or hash" };

/**
 * @param {Inputs} inputs
 * @param {() => void} onChange
 */
export function showLists(inputs, onChange) {
  /** @type {(item: object, label: string, tone: string, ...content: (Node | string)[]) => HTMLElement} */
  const row = (item, label, tone, ...content) => {
    const remove = () => {
      inputs.remove(item);
      onChange();
      document.querySelector("button")?.focus({ preventScroll: true });
    };
    const attributes = { class: "tr-icon remove", "aria-label": `Remove ${harmless(label)}`, title: "Remove" };
    const removal = button(attributes, remove, icon("close"));
    return element("li", { class: `notice ${tone}` }, element("div", {}, ...content), removal);
  };

  const recordings = inputs.recordings.map((file) => {
    const note = ` ${sizeText(file.blob.size)}${file.hasReplaced ? ", in place of the earlier file of this name" : ""}`;
    return row(file, file.name, "", element("p", {}, element("b", {}, playerText(file.name)), note));
  });
  const offers = inputs.offers.map((offer, at) => {
    const answer = (/** @type {Offer["standing"]} */ standing) => () => {
      inputs.answer(offer, standing);
      onChange();
      // The pressed button is gone. The row is focused, so that a second Enter cannot answer the next question.
      /** @type {HTMLElement | undefined} */ (find("ul", "vouchers").children[at])?.focus({ preventScroll: true });
    };
    const label = `${KINDS[offer.found.kind]} ${offer.name || "that was pasted"}`;
    const made = row(offer, label, offer.standing === "unanswered" ? "warn" : "", ...describe(offer));
    made.tabIndex = -1;
    made.append(element("div", { class: "answers" }, ...standingOf(offer, answer)));
    return made;
  });
  const refused = inputs.refused.map((each) => {
    const name = each.name || "the pasted text";
    const text = [element("b", {}, "Not used: ", playerText(name)), ", because ", harmless(each.reason), "."];
    return row(each, name, each.isSecret ? "bad" : "", element("p", {}, ...text));
  });
  find("ul", "recordings").replaceChildren(...recordings);
  find("ul", "vouchers").replaceChildren(...offers);
  find("ul", "refused").replaceChildren(...refused);
  find("button", "clear").hidden = recordings.length + offers.length + refused.length < 2;
}

/** @param {Offer} offer */
function describe({ name, found }) {
  const origin = name ? [" in ", playerText(name)] : [", pasted"];
  const lines = [element("p", {}, element("b", {}, KINDS[found.kind]), ...origin)];
  if (found.kind === "key") lines.push(element("p", {}, "Fingerprint ", fingerprint(found.digits)));
  if (found.kind === "evidence") lines.push(element("p", {}, "For recording ", element("code", {}, found.recording)));
  return lines;
}

/**
 * @param {Offer} offer
 * @param {(standing: Offer["standing"]) => () => void} answer
 */
function standingOf({ standing, found }, answer) {
  if (standing === "unanswered") {
    const place = found.kind === "key" ? "where the server publishes it" : "where it was filed or published";
    const question = element("b", {}, "Not used yet. Where did you get it?");
    const warning = " Anything from the zip, its report or its sender proves nothing.";
    const choices = [
      button({}, answer("trusted"), `I fetched it from ${place}`),
      button({}, answer("doubted"), "It came with the recording"),
    ];
    return [element("p", {}, question, warning), element("div", { class: "row" }, ...choices)];
  }
  const text = {
    trusted: "Used, because you fetched it yourself.",
    doubted: "Not trusted, because it came with the recording.",
    replaced: "Not used, because other evidence is. A check takes one at a time.",
  }[standing];
  return [element("div", { class: "row" }, element("span", {}, text), button({}, answer("unanswered"), "Change"))];
}
