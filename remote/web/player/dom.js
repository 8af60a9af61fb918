// Small helpers for building the player's elements. Text only ever becomes text nodes, never markup.

import { harmless } from "./text.js";

/** @typedef {Record<string, string | number | boolean>} Attributes */

/** Outlines on a grid of 20 by 20. */
const ICONS = {
  play: "M6.5 4v12l10-6z",
  pause: "M6 4.5h1.5v11H6zM12.5 4.5H14v11h-1.5z",
  back: "M9.5 5l-5 5 5 5M15.5 5l-5 5 5 5",
  forward: "M4.5 5l5 5-5 5M10.5 5l5 5-5 5",
  previous: "M5.5 5v10M14 5l-5 5 5 5",
  next: "M14.5 5v10M6 5l5 5-5 5",
  link: "M8 12l4-4M9 5.5l1-1a3.9 3.9 0 0 1 5.5 5.5l-1 1M11 14.5l-1 1A3.9 3.9 0 0 1 4.5 10l1-1",
  help: "M7 7.5a3 3 0 1 1 4.5 2.6c-1 .6-1.5 1-1.5 2.2M10 15.5v.1",
  screen: "M3.5 7.5v-4h4M12.5 3.5h4v4M16.5 12.5v4h-4M7.5 16.5h-4v-4",
  plus: "M10 5v10M5 10h10",
  minus: "M5 10h10",
  fit: "M10 2.5v3M10 14.5v3M2.5 10h3M14.5 10h3M10 5.5a4.5 4.5 0 1 0 .01 0",
  close: "M5.5 5.5l9 9M14.5 5.5l-9 9",
};

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * Text from a demo, set apart so that its direction cannot reorder its neighbours.
 * @param {string} text
 * @param {Attributes} attributes
 */
export function playerText(text, attributes = {}) {
  return element("bdi", attributes, harmless(text));
}

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

/**
 * @param {Attributes} attributes
 * @param {() => void} action
 * @param {(Node | string)[]} children
 */
export function button(attributes, action, ...children) {
  const made = element("button", { type: "button", ...attributes }, ...children);
  made.addEventListener("click", () => action());
  return made;
}

/**
 * @param {keyof typeof ICONS} name
 * @param {string} label
 * @param {string} key Its shortcut, for the tooltip.
 * @param {() => void} action
 */
export function iconButton(name, label, key, action) {
  return button({ class: `tr-icon tr-${name}`, "aria-label": label, title: `${label} (${key})` }, action, icon(name));
}

/**
 * Sets text only if it differs, since a screen reader repeats a live region whenever it is written.
 * @param {Element} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * Makes `children` the children of `parent`. Those that stay in order are not moved, so they keep the focus.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function setChildren(parent, children) {
  const kept = new Set(children);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * A function that tells whether its arguments differ from those of its last call. Views use one to skip work.
 * @returns {(...inputs: unknown[]) => boolean}
 */
export function changeDetector() {
  /** @type {unknown[] | null} */
  let last = null;
  return (...inputs) => {
    const same = last?.length === inputs.length && inputs.every((input, at) => Object.is(input, last?.[at]));
    last = inputs;
    return !same;
  };
}

/**
 * Makes a list of buttons one stop for the Tab key, within which the arrow keys move.
 * @param {HTMLElement} list Its buttons start with a `tabindex` of -1.
 * @returns {(preferred?: HTMLElement | null) => void} Call it after the buttons change, with the one to stop at.
 */
export function arrowNavigation(list) {
  /** @type {HTMLElement | null | undefined} */
  let stop;
  /** @param {HTMLElement | null} [preferred] */
  const setStop = (preferred) => {
    const focused = list.querySelector("button:focus");
    if (stop) stop.tabIndex = -1;
    stop = focused instanceof HTMLElement ? focused : (preferred ?? list.querySelector("button"));
    if (stop) stop.tabIndex = 0;
  };
  list.addEventListener("focusin", () => setStop());
  list.addEventListener("keydown", (event) => {
    const buttons = [...list.querySelectorAll("button")];
    const at = buttons.findIndex((each) => each === event.target);
    const [previous, next] = list.role === "toolbar" ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"];
    const to = { [previous]: at - 1, [next]: at + 1, Home: 0, End: buttons.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    buttons[to]?.focus();
  });
  return setStop;
}
