// Loads a Bevy viewer, which wasm-bindgen has written beside this file as viewer.js and viewer_bg.wasm.

const GLUE = new URL("viewer.js", import.meta.url);
const MODULE = new URL("viewer_bg.wasm", import.meta.url);

const status = /** @type {HTMLElement} */ (document.getElementById("status"));
const heading = /** @type {HTMLElement} */ (document.getElementById("heading"));
const detail = /** @type {HTMLElement} */ (document.getElementById("detail"));
const progress = /** @type {HTMLProgressElement} */ (document.getElementById("progress"));

detail.textContent = "";
if (hasWebGl2()) {
  start().catch((error) => fail("The viewer could not be loaded", `${messageOf(error)} Reload the page to try again.`));
} else {
  fail("This viewer needs WebGL 2", "Turn on hardware acceleration in the browser's settings, or use another browser.");
}

function hasWebGl2() {
  const context = document.createElement("canvas").getContext("webgl2");
  context?.getExtension("WEBGL_lose_context")?.loseContext();
  return context !== null;
}

async function start() {
  const [{ default: init }, response] = await Promise.all([import(GLUE.href), fetch(MODULE)]);
  if (!response.ok) throw new Error(`The server answered ${response.status} for viewer_bg.wasm.`);
  // The browser compiles the response while it arrives, and only a copy of it is counted.
  await Promise.all([showProgress(response.clone()), init({ module_or_path: response })]);

  // A panic in Rust traps, and leaves the last picture standing as if the match were paused.
  addEventListener("error", ({ error }) => {
    if (error instanceof WebAssembly.RuntimeError) {
      fail("The viewer has crashed", "The browser's console has the cause. Reload the page to start it again.");
    }
  });
  const lost = () => fail("The viewer has lost the graphics card", "Reload the page to start it again.");
  addEventListener("webglcontextlost", lost, { capture: true });
  // From here on the canvas speaks for itself.
  status.ariaHidden = "true";
}

/** @param {Response} response */
async function showProgress(response) {
  // Content-Length is of no use here: it counts compressed bytes, and the body gives them unpacked.
  const total = Number(progress.dataset.bytes);
  const reader = response.body?.getReader();
  let loaded = 0;
  for (let piece; (piece = await reader?.read()) && !piece.done;) {
    loaded += piece.value.length;
    if (total > 0) progress.value = loaded / total;
    else if (!hasFailed()) detail.textContent = `${(loaded / 1e6).toFixed(1)} MB`;
  }
  if (hasFailed()) return;
  heading.textContent = "Starting the viewer…";
  detail.textContent = "";
  progress.hidden = true;
}

function hasFailed() {
  return status.classList.contains("failed");
}

/**
 * Covers the page with a message. Only the first one is shown, since any later one follows from it.
 * @param {string} title
 * @param {string} text
 */
function fail(title, text) {
  if (hasFailed()) return;
  status.classList.add("failed");
  status.ariaHidden = null;
  heading.textContent = title;
  detail.textContent = text;
  progress.hidden = true;
}

/** @param {unknown} error */
function messageOf(error) {
  return (error instanceof Error ? error.message : String(error)).replace(/\.?$/, ".");
}
