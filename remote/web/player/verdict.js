import { Connection } from "./connection.js";
import { button, element } from "./dom.js";
import { harmless } from "./text.js";

/** @import { DeskSource } from "./source.js" */

/**
 * Fills `notice` with the verdict on a match, once the source has reached one, and gives its tone.
 * @param {HTMLElement} notice
 * @param {DeskSource} source
 * @param {string} id
 * @param {AbortSignal} signal
 */
export async function showVerdict(notice, source, id, signal) {
  /** @type {(tone: string, ...content: (Node | string)[]) => void} */
  const show = (tone, ...content) => {
    for (const each of ["good", "warn", "bad"]) notice.classList.toggle(each, each === tone);
    notice.replaceChildren(...content);
  };
  const showProgress = () => {
    const { trouble } = connection;
    if (!trouble || trouble.retrying) return show("", "Checking the recording…");
    show(
      "warn",
      `The recording was not checked. ${trouble.message} `,
      button({}, () => connection.retry(), "Try again"),
    );
  };
  // If the match is replaced, the player finds out too, and the page asks again.
  const connection = new Connection(
    () => signal.aborted || showProgress(),
    () => {},
  );
  showProgress();
  const { tone, headline, findings } = await connection.ask(() => source.verdict(id, signal), signal);
  const title = element(
    "strong",
    {},
    harmless(headline).replace(/^./, (first) => first.toUpperCase()),
  );
  const list = element("ul", {}, ...findings.map((finding) => element("li", {}, harmless(finding))));
  const details = element("details", {}, element("summary", {}, title), list);
  details.open = tone === "bad";
  show(tone, findings.length > 0 ? details : title);
  return tone;
}
