// Chromium, with pages that fail their test on any error in the console.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import axe from "axe-core";
import { chromium } from "playwright-core";

import { PATIENCE_MS } from "./desk.js";

/** @import { Browser, BrowserContextOptions, Page } from "playwright-core" */

/** The `chromium` on PATH, or the program that `REEL_BROWSER` names. */
export function chromiumPath() {
  const name = process.env.REEL_BROWSER || "chromium";
  const folders = (process.env.PATH ?? "").split(delimiter);
  const executablePath = [name, ...folders.map((folder) => join(folder, name))].find((path) => existsSync(path));
  if (!executablePath) throw new Error(`${name} is not on PATH`);
  return executablePath;
}

/** @param {string[]} graphics Chromium's flags for drawing. */
export function launch(graphics = ["--disable-gpu"]) {
  return chromium.launch({ executablePath: chromiumPath(), args: [...graphics, "--disable-quic"] });
}

/**
 * A page with no cookies, which is closed after the test. An exception, a violation of the content security policy, a
 * failed request or a script's dialog fails the test, unless it matches `expected`.
 * @param {Browser} browser
 * @param {import("node:test").TestContext} test
 * @param {BrowserContextOptions & {expected?: RegExp}} options
 */
export async function newPage(browser, test, { expected, ...options } = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 720 }, timezoneId: "UTC", ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  /** @type {string[]} */
  const problems = [];
  // Chromium reports violations of the policy, and failed requests, as errors in the console.
  context.on("console", (message) => {
    if (message.type() === "error") problems.push(`${message.text()} at ${message.location().url}`);
  });
  context.on("weberror", (error) => problems.push(String(error.error().stack)));
  context.on("dialog", (dialog) => {
    problems.push(`a dialog said: ${dialog.message()}`);
    void dialog.dismiss();
  });
  test.after(async () => {
    const unexpected = problems.filter((problem) => !expected?.test(problem));
    await context.close();
    assert.deepEqual(unexpected, []);
  });
  return context.newPage();
}

/**
 * Fails if axe finds anything on the page as it is now, in light or in dark, or if the page scrolls sideways.
 * @param {Page} page
 */
export async function assertAccessible(page) {
  // Evaluating is not subject to the page's policy, as a script element would be.
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  for (const colorScheme of /** @type {const} */ (["dark", "light"])) {
    await page.emulateMedia({ colorScheme });
    const found = await page.evaluate(async (onlyColours) => {
      // Preloading copies style sheets into the page, which its policy forbids. No rule that applies needs it.
      const options = {
        preload: false,
        resultTypes: ["violations"],
        ...(onlyColours && { runOnly: ["color-contrast", "link-in-text-block"] }),
      };
      /** @type {import("axe-core").AxeResults} */
      const { violations } = await /** @type {any} */ (window).axe.run(options);
      return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
    }, colorScheme === "dark");
    assert.deepEqual(found, [], `axe, in ${colorScheme}, on ${page.url()}`);
  }
  const spill = await page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
  assert.equal(spill, 0, `${page.url()} is wider than the window`);
}

/**
 * Presses Tab until `target` has the focus, and fails if it never does.
 * @param {import("playwright-core").Locator} target
 */
export async function tabTo(target) {
  await target.waitFor();
  for (let presses = 0; presses < 80; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await target.page().keyboard.press("Tab");
  }
  assert.fail(`Tab does not reach ${target}`);
}

/**
 * Holds back the page's requests that match `pattern`, and gives the function that lets them through.
 * @param {Page} page
 * @param {RegExp} pattern
 */
export async function hold(page, pattern) {
  /** @type {(value?: unknown) => void} */
  let release = () => {};
  const released = new Promise((resolve) => (release = resolve));
  await page.route(pattern, (route) => released.then(() => route.continue()));
  return release;
}
