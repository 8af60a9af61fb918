// Shows a player's bug report beside the match: a lane on the timeline, their screen, and their lines.

import { Lane } from "./bug-report/lane.js";
import { ClientLines } from "./bug-report/lines.js";
import { Screen } from "./bug-report/screen.js";
import { ask, sentence } from "./bug-report/source.js";
import { button, element, playerText } from "./player/dom.js";
import { PlayerElement } from "./player/element.js";
// The player must have been opened first.
import "./watch.js";

/** @import { Beside } from "./bug-report/source.js" */
/** @import { Session } from "./player/session.js" */

const player = document.querySelector("tickreel-player");
const section = document.getElementById("client-word");
if (player instanceof PlayerElement && section) show(player, section);

/**
 * @param {PlayerElement} player
 * @param {HTMLElement} section It has the heading and the caveat.
 */
function show(player, section) {
  const body = element("div", { class: "client-body" });
  section.append(body);
  section.hidden = false;
  player.querySelector(".tr-controls")?.after(section);
  player.classList.add("with-client");

  // Closing keeps the moment, which the address has by now.
  const close = section.querySelector("a.close");
  close?.addEventListener("click", () => {
    const url = new URL(location.href);
    url.searchParams.delete("report");
    url.hash = "";
    close.setAttribute("href", url.href);
  });

  /** @type {{render(): void}[]} */
  let views = [];
  /** @type {(() => void) | null} What is left to do once both the report and the match have loaded. */
  let begin = null;
  player.addView((session) => {
    session.alsoPrivate.push("the bug report");
    const load = async () => {
      body.replaceChildren(element("p", { class: "client-state", role: "status" }, "Loading the bug report…"));
      try {
        /** @type {Beside} */
        const beside = await (await ask(section.dataset.lines ?? "")).json();
        begin = () => {
          const lane = new Lane(session, beside);
          const screen = new Screen(session, beside, section.dataset.shots ?? "");
          const lines = new ClientLines(session, beside);
          player.querySelector(".tr-ruler")?.after(lane.element);
          const side = element("div", { class: "client-side" }, ...notesOf(beside), lines.element);
          body.replaceChildren(screen.element, side);
          views = [lane, screen, lines];
          if (player.dataset.start === undefined) goToReport(session, beside);
        };
        session.redraw();
      } catch (error) {
        const why = playerText(sentence(error instanceof Error ? error.message : ""));
        const again = button({}, () => void load(), "Try again");
        body.replaceChildren(element("p", { class: "client-state", role: "alert" }, why, again));
      }
    };
    void load();
    return {
      render() {
        begin?.();
        begin = null;
        for (const view of views) view.render();
      },
    };
  });
}

/**
 * Goes to the last mark, which is the one that saved the file, unless the viewer has already gone somewhere.
 * @param {Session} session
 * @param {Beside} beside
 */
function goToReport({ playback, match }, { lines, from }) {
  if (!match.live && (playback.tick > 0 || playback.playing)) return;
  playback.pause();
  playback.seek(lines.findLast((line) => line.kind === "mark")?.tick ?? from);
}

/**
 * What the reader says is lost, left out, or outside this match.
 * @param {Beside} beside
 */
function notesOf({ notes }) {
  if (notes.length === 0) return [];
  const items = notes.map((note) => element("li", {}, playerText(sentence(note))));
  // It may scroll, so the keyboard must be able to reach it.
  return [element("ul", { class: "client-notes", tabindex: 0, "aria-label": "Notes on the bug report" }, ...items)];
}
