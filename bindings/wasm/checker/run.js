// One check of the inputs: its progress, and its verdicts. Nothing of it stays on the page once it is closed.

import { setText } from "../../../remote/web/player/dom.js";
import { harmless, isolated } from "../../../remote/web/player/text.js";
import { Background } from "../js/worker/background.js";
import { closeMatch, showMatch } from "./match.js";
import { announce, find, sizeText } from "./page.js";
import { verdictCard } from "./verdict.js";

/** @import { Checked, Progress } from "../js/worker/check.js" */
/** @import { Inputs } from "./inputs.js" */

export class Run {
  #background = new Background();
  #isClosed = false;
  /** @type {Checked[]} */
  #results = [];

  /** @param {Inputs["forCheck"]} input */
  constructor(input) {
    this.input = input;
    if (input.recordings.length > 0) void this.#check();
    else showState("empty", "It appears here when you have added a recording.");
  }

  close() {
    this.#isClosed = true;
    this.#background.close();
    closeMatch();
    find("div", "verdicts").replaceChildren();
    announce("");
  }

  cancel() {
    this.close();
    showState("stopped", "The check was cancelled, so there is no verdict.");
  }

  async #check() {
    showState("checking", "Checking…");
    try {
      await this.#background.call("check", this.input, (news) => {
        if ("progress" in news) showProgress(news.progress);
        else this.#results.push(news.checked);
      });
    } catch (error) {
      if (this.#isClosed) return;
      this.close();
      return showState("stopped", `The check could not be made: ${harmless(/** @type {Error} */ (error).message)}`);
    }
    // Its memory is free before the player needs any.
    this.#background.close();
    if (!this.#isClosed) this.#showResults();
  }

  #showResults() {
    const { recordings } = this.input;
    // Among many, a failure must not be missed.
    const rank = (/** @type {Checked} */ { tone }) => (tone === "bad" ? 0 : tone === null ? 1 : 2);
    const results = this.#results.sort((a, b) => rank(a) - rank(b));
    const isList = results.length > 1;
    const cards = results.map((checked) => {
      const watch = () => {
        showMatch(checked, recordings);
        find("h2", "step-4").focus();
      };
      return verdictCard(checked, isList && checked.can_play ? watch : null);
    });
    find("div", "verdicts").replaceChildren(...cards);
    const [failed, unchecked] = [0, 1].map((wanted) => results.filter((each) => rank(each) === wanted).length);
    const summary = `${results.length} recordings: ${failed} damaged or failed, ${unchecked} not checked.`;
    showState("done", isList ? summary : "");
    announce(isList ? summary : `The verdict: ${harmless(results[0].headline)}`);
    if (!isList && results[0].can_play) showMatch(results[0], recordings);
  }
}

/**
 * @param {"empty" | "checking" | "stopped" | "done"} state
 * @param {string} text
 */
function showState(state, text) {
  find("section", "results").dataset.state = state;
  find("span", "doing").textContent = text;
  find("progress", "progress").removeAttribute("value");
  find("progress", "progress").hidden = find("button", "cancel").hidden = state !== "checking";
  find("button", "again").hidden = state !== "stopped";
  if (state === "stopped" || state === "checking") announce(text);
}

/** @param {Progress} progress */
function showProgress({ name, isOpening, done, total }) {
  setText(find("span", "doing"), `${isOpening ? "Opening" : "Checking"} ${isolated(name)} (${sizeText(total)})`);
  find("progress", "progress").value = done / Math.max(total, 1);
}
