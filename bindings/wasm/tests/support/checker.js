// The checker's page, as a test sees and handles it, and the cases and zips that it is given.

import { execFileSync } from "node:child_process";
import { mkdir, readdir, rename } from "node:fs/promises";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

import { Desk } from "../../../../tests/browser/support/desk.js";
import { matchLines } from "../../../../tests/browser/support/game.js";

/** @import { Page } from "playwright-core" */

export const CHECKER = resolve(
  process.env.REEL_WEB ?? join(import.meta.dirname, "../../../../dist"),
  "tickreel-checker.html",
);

export class Checker {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.verdict = page.getByRole("article");
    this.match = page.getByRole("region", { name: "The match" });
  }

  /**
   * Opens the page from the disk, with the network off.
   * @param {Page} page
   */
  static async open(page) {
    await page.context().setOffline(true);
    await page.goto(pathToFileURL(CHECKER).href);
    return new Checker(page);
  }

  /**
   * Drops files and folders as the system's file manager would.
   * @param {string[]} files
   */
  async drop(...files) {
    const session = await this.page.context().newCDPSession(this.page);
    await this.#taking(async () => {
      for (const type of /** @type {const} */ (["dragEnter", "dragOver", "drop"])) {
        await session.send("Input.dispatchDragEvent", {
          type,
          x: 5,
          y: 5,
          data: { items: [], files, dragOperationsMask: 1 },
        });
      }
    });
    await session.detach();
  }

  /** @param {string[]} files */
  async choose(...files) {
    const chooser = this.page.waitForEvent("filechooser");
    await this.page.getByRole("button", { name: "Choose files" }).click();
    await this.#taking(async () => (await chooser).setFiles(files));
  }

  /** @param {string} text */
  paste(text) {
    return this.#taking(() =>
      this.page.getByLabel("Paste a public key").evaluate((field, text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", text);
        field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
      }, text),
    );
  }

  /** Answers that the newest key, evidence or hash is from a trusted place. */
  trust() {
    return this.page.getByRole("button", { name: "I fetched it" }).last().click();
  }

  /** @param {string} name */
  remove(name) {
    return this.page.getByRole("button", { name: `Remove ${name}` }).click();
  }

  /** Waits for the check, and gives each verdict with its text in one line. */
  async verdicts() {
    await this.page.locator('#results[data-state="done"]').waitFor();
    return this.verdict.evaluateAll((cards) =>
      cards.map((card) => ({
        name: card.querySelector("p")?.textContent ?? "",
        tone: card.classList[2],
        headline: card.querySelector("h3")?.textContent ?? "",
        findings: Array.from(card.querySelectorAll("dt, dd"), (each) => each.textContent).join(" "),
      })),
    );
  }

  /**
   * Does `action`, and waits until the page has listed what that gives it.
   * @param {() => Promise<unknown>} action
   */
  async #taking(action) {
    await this.page.locator("main").evaluate((main) => main.removeAttribute("aria-busy"));
    await action();
    await this.page.locator('main[aria-busy="false"]').waitFor();
  }
}

/**
 * Records a signed match on a server with a new key, and exports a case about it. Close its `desk` when done.
 * @param {import("../../../../tests/browser/support/game.js").Game} game
 */
export async function makeCase(game) {
  const desk = await Desk.create();
  const path = (/** @type {string} */ name) => join(desk.folder, name);
  await desk.run("keygen", "server.key");
  const match = join(
    desk.replays,
    await desk.record("eu-1", matchLines(game), "--replay-key-file", path("server.key")),
  );
  const flags = ["--dir", "replays", "--match", match, "--at", "0:20", "--from", "0:15", "--to", "0:25"];
  const { evidence } = JSON.parse(await desk.run("case", "open", "report", ...flags, "--subject", "p1", "--json"));
  await desk.run("case", "export", "report", "--dir", "replays", "-o", "appeal.zip");
  await mkdir(path("unpacked"));
  execFileSync("python3", ["-m", "zipfile", "-e", path("appeal.zip"), path("unpacked")]);
  // The demo is named after the time of its recording.
  const demo = (await readdir(path("unpacked"))).find((name) => name.endsWith(".reel"));
  await rename(path(`unpacked/${demo}`), path("unpacked/match.reel"));
  return {
    desk,
    path,
    match,
    evidence: JSON.stringify(evidence, null, 2),
    zip: path("appeal.zip"),
    key: path("server.key.pub"),
  };
}

/**
 * Packs files under their own names, with another tool than tickreel.
 * @param {string} zip
 * @param {string[]} files
 * @param {"STORED" | "DEFLATED"} method
 */
export function pack(zip, files, method = "STORED") {
  const script = `import os, sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_${method}) as zip:
    for file in sys.argv[2:]: zip.write(file, os.path.basename(file))`;
  execFileSync("python3", ["-c", script, zip, ...files]);
  return zip;
}
