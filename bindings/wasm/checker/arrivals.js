// The ways in which files and text reach the page: dropping, choosing and pasting.

import { find } from "./page.js";

/** @typedef {{name: string, blob: Blob}} Arrival The name has the file's folders, and is empty for text. */

/** A match has at most a few hundred parts. This keeps a whole disk that is dropped by mistake from being read. */
export const FILES_MAX = 2000;

/** What macOS and Windows put into folders by themselves. */
const CLUTTER = /(^|\/)(__MACOSX\/|\._[^/]*$|\.DS_Store$|Thumbs\.db$|desktop\.ini$)/i;

/** @param {(arrivals: Promise<Arrival[]>) => void} take */
export function listenForArrivals(take) {
  /** @param {Arrival[] | Promise<Arrival[]>} found */
  const give = (found) => take(Promise.resolve(found).then((all) => all.filter(({ name }) => !CLUTTER.test(name))));

  for (const id of ["files", "folder"]) {
    const input = find("input", id);
    for (const button of document.querySelectorAll(`[data-picks=${id}]`)) {
      button.addEventListener("click", () => input.click());
    }
    input.addEventListener("change", () => {
      give(Array.from(input.files ?? [], named));
      // Choosing the same file again must count as a change.
      input.value = "";
    });
  }

  const pasted = find("textarea", "pasted");
  find("button", "add").addEventListener("click", () => {
    if (pasted.value.trim() === "") return pasted.focus();
    give([ofText(pasted.value)]);
    pasted.value = "";
  });
  // A paste counts at once, or the reader might take text that only lies in the field for text that was checked.
  document.addEventListener("paste", (event) => {
    const isTyping = event.target instanceof HTMLInputElement || (event.target === pasted && pasted.value.trim());
    if (isTyping || !event.clipboardData) return;
    event.preventDefault();
    give(transferred(event.clipboardData));
  });

  const main = document.querySelector("main");
  const highlight = (/** @type {boolean} */ isOn) => main?.classList.toggle("dropping", isOn);
  // Dragging the page's own text, such as the key that a demo claims, must not add it.
  document.addEventListener("dragstart", (event) => event.preventDefault());
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    highlight(true);
  });
  document.addEventListener("dragleave", () => highlight(false));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    highlight(false);
    if (event.dataTransfer) give(transferred(event.dataTransfer));
  });
}

/** @param {File} file */
function named(file) {
  return { name: file.webkitRelativePath || file.name, blob: file };
}

/** @param {string} text */
function ofText(text) {
  return { name: "", blob: new Blob([text]) };
}

/**
 * The files, folders or text of a drop or a paste.
 * @param {DataTransfer} transfer
 * @returns {Promise<Arrival[]>}
 */
async function transferred(transfer) {
  // A transfer can be read only while its event is being handled, so nothing is awaited before this.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const given = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    // Chromium cannot list a folder's entry for a page from a disk, and other browsers have no handles.
    const handle = entry?.isDirectory ? /** @type {any} */ (item).getAsFileSystemHandle?.() : undefined;
    return { entry, handle, file: item.getAsFile() };
  });
  const text = transfer.getData("text/plain");
  if (given.length === 0) return text.trim() ? [ofText(text)] : [];
  /** @type {Arrival[]} */
  const found = [];
  for (const { entry, handle, file } of given) {
    if (handle) await walkHandle(await handle, "", found);
    else if (entry?.isDirectory) await walk(entry, found);
    else if (file) found.push(named(file));
  }
  return found;
}

/**
 * Does as `walk`, for a `FileSystemHandle`.
 * @param {any} handle
 * @param {string} folder
 * @param {Arrival[]} found
 */
async function walkHandle(handle, folder, found) {
  const name = folder + handle.name;
  if (handle.kind === "file") return void found.push({ name, blob: await handle.getFile() });
  for await (const child of handle.values()) {
    if (found.length > FILES_MAX) return;
    await walkHandle(child, `${name}/`, found);
  }
}

/**
 * Adds the files at or below `entry`, and stops once there are too many.
 * @param {FileSystemEntry} entry
 * @param {Arrival[]} found
 */
async function walk(entry, found) {
  if (entry.isFile) {
    const blob = await new Promise((resolve, reject) =>
      /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
    );
    return void found.push({ name: entry.fullPath.slice(1), blob });
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    for (const child of batch) if (found.length <= FILES_MAX) await walk(child, found);
    if (batch.length === 0 || found.length > FILES_MAX) return;
  }
}
