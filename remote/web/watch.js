// The watch page: gives the player its source, and keeps the address bar and the verdict in step with it.

import { ADDRESS_DELAY_MS, withTick } from "./address.js";
import { element } from "./player/dom.js";
import { PlayerElement } from "./player/element.js";
import { httpSource } from "./player/http-source.js";
import { linkTo } from "./player/link.js";
import { gameTick } from "./player/text.js";
import { showVerdict } from "./player/verdict.js";

/** @import { DeskSource } from "./player/source.js" */

/** A cache may keep a verdict for a second, so just after a match's end it could still say that the match is running. */
const VERDICT_DELAY_MS = 1100;

customElements.define("tickreel-player", PlayerElement);

const player = document.querySelector("tickreel-player");
if (player instanceof PlayerElement && player.dataset.source) {
  const source = httpSource(player.dataset.source);
  // The case's form is below the first screen, so a selected range leads to it.
  const toCase = element("a", { href: "#open-case" }, "Open a case");
  const list = document.querySelector("a.brand")?.getAttribute("href");
  const toList = typeof list === "string" ? [element("a", { href: list }, "Find the next live match")] : [];
  player.open(source, document.getElementById("open-case") ? [toCase] : [], toList);
  keepAddress(player);
  const toViewer = document.getElementById("to-viewer");
  if (toViewer instanceof HTMLAnchorElement) keepViewerLink(player, toViewer);
  const notice = document.getElementById("verdict");
  if (notice) keepVerdict(player, source, notice);
}

/**
 * The tick for a link to the player's moment. Without one, a link opens a running match at its edge, and any other at
 * its start.
 * @param {PlayerElement} player
 */
function tickToLink({ overview, tick, live }) {
  return (overview?.live ? live : tick === 0) ? null : tick;
}

/**
 * @param {PlayerElement} player
 * @param {HTMLAnchorElement} link
 */
function keepViewerLink(player, link) {
  const update = () => {
    const { overview } = player;
    const tick = tickToLink(player);
    if (overview) link.href = withTick(link.href, tick === null ? null : gameTick(overview, tick));
  };
  player.addEventListener("change", update);
  // The player tells of no change while it plays, so the link is also set just before it is followed or copied.
  for (const event of ["pointerdown", "contextmenu", "click"]) link.addEventListener(event, update);
}

/** @param {PlayerElement} player */
function keepAddress(player) {
  let timer = 0;
  const update = () => {
    const { overview, followed } = player;
    if (overview) history.replaceState(history.state, "", linkTo(overview, tickToLink(player), followed));
  };
  player.addEventListener("change", () => {
    clearTimeout(timer);
    timer = setTimeout(update, ADDRESS_DELAY_MS);
  });
}

/**
 * @param {PlayerElement} player
 * @param {DeskSource} source
 * @param {HTMLElement} notice
 */
function keepVerdict(player, source, notice) {
  let asked = "";
  let asking = new AbortController();
  // The verdict is below the player, where someone who watches a damaged or forged match might never look.
  const alarm = element("a", { class: "badge bad", href: "#verdict", hidden: "" }, "Fails its check");
  document.querySelector("h1")?.after(alarm);
  player.addEventListener("change", async () => {
    const { overview } = player;
    // Checking reads the whole match, so it waits for the first picture.
    if (!overview || (!asked && player.dataset.state === "loading" && overview.last_tick !== null)) return;
    const subject = `${overview.id} ${overview.live}`;
    if (subject === asked) return;
    const hasJustEnded = asked === `${overview.id} true`;
    asked = subject;
    asking.abort();
    asking = new AbortController();
    const { signal } = asking;
    if (hasJustEnded) await new Promise((wake) => setTimeout(wake, VERDICT_DELAY_MS));
    if (signal.aborted) return;
    alarm.hidden = (await showVerdict(notice, source, overview.id, signal)) !== "bad";
  });
  player.addEventListener("verdict", () => {
    notice.querySelector("details")?.setAttribute("open", "");
    notice.querySelector("summary")?.focus();
    notice.scrollIntoView({ block: "nearest" });
  });
}
