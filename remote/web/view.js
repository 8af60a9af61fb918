// The page around a game's web viewer: starts the viewer, and keeps the address bar at the viewer's moment.

import { ADDRESS_DELAY_MS, withTick } from "./address.js";

const frame = document.getElementById("viewer");
const back = document.getElementById("to-match");
if (frame instanceof HTMLIFrameElement && back instanceof HTMLAnchorElement) {
  start(frame);
  keepAddress(frame, back);
}

/** @param {HTMLIFrameElement} frame */
function start(frame) {
  const { viewer = "", demo = "", tick = null } = frame.dataset;
  const url = new URL(viewer, location.href);
  url.searchParams.set("demo", new URL(demo, location.href).href);
  // The viewer's keys work only while it has the focus.
  frame.addEventListener("load", () => frame.focus({ preventScroll: true }), { once: true });
  frame.src = withTick(url.href, tick);
}

/**
 * @param {HTMLIFrameElement} frame
 * @param {HTMLAnchorElement} back
 */
function keepAddress(frame, back) {
  let timer = 0;
  addEventListener("message", ({ source, data }) => {
    // The viewer is foreign code, so nothing but a tick's number is taken from it.
    if (source !== frame.contentWindow || data?.type !== "tickreel-moment") return;
    const { tick } = data;
    if (tick !== null && !isTick(tick)) return;
    back.href = withTick(back.href, tick);
    clearTimeout(timer);
    timer = setTimeout(() => history.replaceState(history.state, "", withTick(location.href, tick)), ADDRESS_DELAY_MS);
  });
}

/** @param {unknown} value */
function isTick(value) {
  return typeof value === "string" && /^\d{1,20}$/.test(value) && BigInt(value) < 2n ** 64n;
}
