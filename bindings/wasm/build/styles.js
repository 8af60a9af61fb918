// The desk's style sheets, for the checker as they are, and for the embedded player made independent of its page.

import { readFile } from "node:fs/promises";
import { join } from "node:path";

import { transform } from "esbuild";

const HOME = join(import.meta.dirname, "..");
const DESK = join(HOME, "../../remote");

/** The site's and the player's styles, in the order in which the desk serves them. */
async function deskStyles() {
  const list = await readFile(join(DESK, "src/serve/assets.rs"), "utf8");
  const names = [...list.matchAll(/"(player\/styles\/[\w-]+\.css)"/g)].map(([, name]) => name);
  if (names.length === 0) throw new Error("assets.rs no longer lists the player's style sheets");
  const texts = await Promise.all(["site.css", ...names].map((name) => readFile(join(DESK, "web", name), "utf8")));
  return texts.join("\n");
}

/** @param {string} css */
async function minify(css) {
  return (await transform(css, { loader: "css", minify: true })).code;
}

export async function checkerStyles() {
  return minify((await deskStyles()) + (await readFile(join(HOME, "checker/checker.css"), "utf8")));
}

/** A shadow root keeps a page's rules out, but not what is inherited, the root's font size, or the window's width. */
export async function embeddedStyles() {
  const desk = (await deskStyles())
    .replace(/^(\s*)(:root|body) \{/gm, "$1.tr-frame {")
    .replaceAll("@media (max-width:", "@container frame (max-width:")
    .replace(/(\d)vw\b/g, "$1cqw");
  const all = `.tr-frame { all: initial; }\n${desk}${await readFile(join(HOME, "js/player/frame.css"), "utf8")}`;
  const inPixels = all.replace(/([\d.]+)rem\b/g, (_, rems) => `${rems * 16}px`);
  return minify(inPixels.replaceAll("tickreel-player", "tickreel-player-inner"));
}
