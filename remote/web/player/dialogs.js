import { element, iconButton } from "./dom.js";
import { keyGroups } from "./keys.js";
import { gameTick, matchTime, parseMoment } from "./text.js";

/** @import { Session } from "./session.js" */

/** @type {Record<string, string>} */
const KEY_NAMES = {
  " ": "Space",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  PageUp: "PgUp",
  PageDown: "PgDn",
};

/**
 * Shows a modal dialog, which removes itself when it is closed.
 * @param {HTMLElement} root
 * @param {string} title
 * @param {Node[]} content
 */
function open(root, title, ...content) {
  const dialog = element("dialog", { "aria-label": title });
  const close = iconButton("close", "Close", "Esc", () => dialog.close());
  dialog.append(element("div", {}, element("header", {}, element("h2", {}, title), close), ...content));
  dialog.addEventListener("close", () => dialog.remove());
  // The content fills the dialog, so a press on the dialog itself is on its backdrop.
  dialog.addEventListener("pointerdown", (event) => event.target === dialog && dialog.close());
  root.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * @param {HTMLElement} root
 * @param {Session} session
 */
export function showKeys(root, { selectable, without }) {
  const groups = Object.entries(keyGroups(selectable)).map(([title, rows]) => {
    const offered = rows.filter(([, keys]) => !Object.values(keys).some((command) => without.includes(command)));
    const list = offered.map(([action, keys]) =>
      element("div", {}, element("dt", {}, action), element("dd", {}, ...keyCaps(Object.keys(keys)))),
    );
    return element("div", {}, element("h3", {}, title), element("dl", {}, ...list));
  });
  const mouse =
    "Click a player to follow them. Drag the map to pan, and scroll or pinch to zoom. " +
    "Hold Ctrl and scroll over the timeline to zoom it.";
  open(root, "Keys", element("div", { class: "tr-keys" }, ...groups), element("p", { class: "muted" }, mouse));
}

/** @param {string[]} keys */
function keyCaps(keys) {
  return keys.map((key, at) => {
    const plain = key.replace("Shift+", "");
    const name = KEY_NAMES[plain] ?? (plain.length === 1 ? plain.toUpperCase() : plain);
    // "Shift" is written once for a row of keys that all need it.
    return element("kbd", {}, plain !== key && !keys[at - 1]?.startsWith("Shift+") ? `Shift ${name}` : name);
  });
}

/**
 * @param {HTMLElement} root
 * @param {Session} session
 */
export function askMoment(root, { match, playback }) {
  const { overview } = match;
  if (!overview) return;
  const input = element("input", { autofocus: "", autocomplete: "off", placeholder: "1:30, 90s or 1842" });
  const problem = element("p", { class: "tr-problem", role: "alert" });
  const field = element("label", { class: "field" }, "A time in the match, or a tick", input);
  const form = element("form", {}, field, element("button", { class: "primary" }, "Go"), problem);
  const dialog = open(root, "Go to", form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const tick = parseMoment(overview, input.value);
    const last = Math.max(0, match.lastTick);
    if (tick === null) {
      problem.textContent = "Write a time such as 1:30 or 90s, or a tick such as 1842.";
    } else if (tick < 0 || tick > last) {
      const ticks = `${gameTick(overview, 0)} to ${gameTick(overview, last)}`;
      problem.textContent = `The match runs from 0:00 to ${matchTime(last, match.rate)}, which is ticks ${ticks}.`;
    } else {
      playback.seek(tick);
      dialog.close();
    }
  });
}

/**
 * Shows a link for the viewer to copy by hand.
 * @param {HTMLElement} root
 * @param {string} link
 */
export function showLink(root, link) {
  const input = element("input", { autofocus: "", readonly: "", value: link });
  open(root, "Link to this moment", element("label", { class: "field" }, "Copy this address", input));
  input.select();
}
