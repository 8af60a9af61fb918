// The form that adds a bug report. It sends the file as the request's whole body, and goes to where the desk says.

import { causeOf, sentence, SIGNED_OUT } from "./bug-report/source.js";
import { button, element, playerText } from "./player/dom.js";

const form = document.getElementById("add-bug-report");
if (form instanceof HTMLFormElement) enable(form);

/** @param {HTMLFormElement} form */
function enable(form) {
  const input = /** @type {HTMLInputElement} */ (form.querySelector('input[type="file"]'));
  const send = /** @type {HTMLButtonElement} */ (form.querySelector("button"));
  const progress = /** @type {HTMLProgressElement} */ (form.querySelector("progress"));
  const outcome = /** @type {HTMLElement} */ (form.querySelector(".outcome"));
  const token = String(new FormData(form).get("form_token"));
  const bytesMax = Number(form.dataset.bytesMax);

  /** @type {(cause: string, ...actions: Node[]) => void} */
  const fail = (cause, ...actions) =>
    outcome.replaceChildren(element("p", { class: "notice bad" }, playerText(sentence(cause)), " ", ...actions));

  /**
   * @param {File} file
   * @param {URL} url
   */
  const upload = async (file, url) => {
    if (!progress.hidden) return;
    if (file.size > bytesMax) return fail(`that file is too large: a bug report may have up to ${bytesMax >> 20} MiB`);
    outcome.replaceChildren();
    url.searchParams.set("name", file.name);
    progress.removeAttribute("value");
    progress.hidden = false;
    const request = await post(url, file, token, (share) => (progress.value = share));
    progress.hidden = true;
    const { status, responseText } = request;
    const cause = causeOf(status, request.getResponseHeader("content-type"), responseText);
    if (status === 201) {
      location.assign(new URL(request.getResponseHeader("location") ?? "", url));
    } else if (status === 409) {
      url.searchParams.delete("match");
      const anyway = button({}, () => void upload(file, url), "Add it there, and open that match");
      fail(cause, anyway);
    } else if (status === 413 && !responseText.includes("bug report")) {
      fail("a proxy in front of the desk refuses a file of this size; ask the operator to raise its limit");
    } else if (status === 0) {
      fail("the file could not be sent; check the connection, and reload the page in case you are signed out");
    } else {
      fail(status === 401 ? SIGNED_OUT : cause);
    }
  };

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const file = input.files?.[0];
    if (file) void upload(file, new URL(form.action));
  });
  input.addEventListener("change", () => outcome.replaceChildren());
  send.disabled = false;
}

/**
 * Sends a file, and gives the request when it has ended in any way. `fetch` cannot tell how far an upload is.
 * @param {URL} url
 * @param {File} file
 * @param {string} token
 * @param {(share: number) => void} onProgress
 * @returns {Promise<XMLHttpRequest>}
 */
function post(url, file, token, onProgress) {
  const request = new XMLHttpRequest();
  request.open("POST", url);
  request.setRequestHeader("Content-Type", "application/octet-stream");
  request.setRequestHeader("Tickreel-Form-Token", token);
  request.upload.addEventListener("progress", ({ loaded, total }) => onProgress(loaded / (total || 1)));
  request.send(file);
  return new Promise((resolve) => request.addEventListener("loadend", () => resolve(request)));
}
