// The checker: takes what the reader gives, and checks again whenever that changes.

import { harmless } from "../../../remote/web/player/text.js";
import { unpack } from "../js/unpack.js";
import { Background } from "../js/worker/background.js";
import { FILES_MAX, listenForArrivals } from "./arrivals.js";
import { Inputs, isSameCheck } from "./inputs.js";
import { showLists } from "./lists.js";
import { announce, find } from "./page.js";
import { Run } from "./run.js";

/** @import { Arrival } from "./arrivals.js" */

const inputs = new Inputs();
let run = new Run(inputs.forCheck);
/** Arrivals are taken in one after the other, so that of two files with one name the later one counts. */
let taking = Promise.resolve();
let waiting = 0;

function update() {
  showLists(inputs, update);
  if (!isSameCheck(run.input, inputs.forCheck)) restart();
}

function restart() {
  run.close();
  run = new Run(inputs.forCheck);
}

/**
 * Until new files are listed, a verdict on the old ones could be taken for theirs.
 * @param {1 | -1} change
 */
function countWaiting(change) {
  waiting += change;
  document.querySelector("main")?.setAttribute("aria-busy", String(waiting > 0));
}

/** @param {Promise<Arrival[]>} coming */
async function take(coming) {
  const background = new Background();
  const before = { offers: inputs.offers.length, refused: new Set(inputs.refused) };
  try {
    const arrivals = await coming;
    if (arrivals.length + inputs.recordings.length > FILES_MAX) {
      throw new Error(`the checker takes at most ${FILES_MAX} files; choose only those of the case`);
    }
    const examined = [];
    for (const arrival of arrivals) examined.push(await background.call("examine", arrival));
    for (const [at, arrival] of arrivals.entries()) inputs.add(arrival, examined[at]);
  } catch (error) {
    const reason = /** @type {Error} */ (error).message;
    inputs.add({ name: "what you added", blob: new Blob() }, { kind: "refused", reason, is_secret: false });
  }
  background.close();
  update();
  const refused = inputs.refused.find((each) => !before.refused.has(each));
  if (inputs.offers.length > before.offers) announce("Step 2 asks where you got what you added.");
  else if (refused) announce(`Not used, because ${harmless(refused.reason)}`);
}

listenForArrivals((coming) => {
  countWaiting(1);
  taking = taking.then(() => take(coming)).finally(() => countWaiting(-1));
});
find("button", "cancel").addEventListener("click", () => {
  run.cancel();
  find("button", "again").focus();
});
find("button", "again").addEventListener("click", () => {
  restart();
  find("h2", "step-3").focus();
});
find("button", "clear").addEventListener("click", () => {
  inputs.clear();
  update();
  document.querySelector("button")?.focus();
});
const licences = find("details", "licences");
licences.addEventListener("toggle", async () => {
  licences.lastElementChild?.replaceChildren(await unpack(licences.dataset.packed ?? "").text());
});
find("p", "unsupported").hidden = "WebAssembly" in window;
