// `<tickreel-player>` on someone else's page, from the installed package.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";

import { build } from "esbuild";

import { assertAccessible, launch, newPage } from "../../../tests/browser/support/browser.js";
import { Desk, until } from "../../../tests/browser/support/desk.js";
import { matchLines, matchTicks } from "../../../tests/browser/support/game.js";
import { PROJECT, serveProject } from "./support/package.js";

/** @import { Locator, Page } from "playwright-core" */

const SCRIPT = '<script type="module" src="/node_modules/tickreel/player.js"></script>';
const extra = {
  2: [
    { type: "chat", id: "p0", text: "for everyone" },
    { type: "chat", id: "p0", text: "for staff", audience: "staff" },
  ],
};

const desk = await Desk.create();
const [browser, site, short] = await Promise.all([
  launch(),
  serveProject({ "/demos/": desk.replays }),
  desk.record("short", matchLines({ seconds: 30, rate: 16, firstTick: 1000, players: 4, extra })),
]);
after(() => Promise.all([browser.close(), site.close(), desk.close()]));

let pages = 0;

/** @param {string} body */
const html = (body) => `<!doctype html><html lang="en"><meta charset="utf-8"><title>Site</title>
<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,"><main><h1>Site</h1>${body}</main>`;

/**
 * @param {import("node:test").TestContext} t
 * @param {string} body
 * @param {Parameters<typeof newPage>[2]} [options]
 */
async function visit(t, body, options) {
  const name = `embedded-${++pages}.html`;
  await writeFile(join(PROJECT, name), html(body + SCRIPT));
  const page = await newPage(browser, t, options);
  await page.goto(site.url + name);
  return page;
}

/** @type {(player: Locator | Page, state?: string) => Promise<void>} */
const loaded = (player, state = "complete") => player.locator(`[data-state="${state}"]`).waitFor();
/** @type {(player: Locator) => Promise<number>} */
const momentOf = async (player) => Number(await player.evaluate((/** @type {any} */ each) => each.currentMoment));

test("two players keep their own moments and keys, and show only what is public", async (t) => {
  const page = await visit(
    t,
    `<tickreel-player src="demos/${short}" moment="1100" player="p1"></tickreel-player>
     <tickreel-player src="demos/${short}" moment="0:10"></tickreel-player>`,
  );
  const [first, second] = [0, 1].map((at) => page.locator("tickreel-player").nth(at));
  await Promise.all([loaded(first), loaded(second)]);
  const moments = () => Promise.all([momentOf(first), momentOf(second)]);
  assert.deepEqual(await moments(), [1100, 1160]);
  await first.locator(".tr-caption").getByText("Brook").waitFor();
  await first.getByText("for everyone").waitFor();
  assert.equal(await page.getByText("for staff").count(), 0);

  await page.keyboard.press("ArrowRight");
  assert.deepEqual(await moments(), [1100, 1160]);
  await second.getByRole("button", { name: "One tick forward" }).click();
  await page.keyboard.press("ArrowRight");
  assert.deepEqual(await moments(), [1100, 1241]);
  await first.evaluate((each) => each.setAttribute("moment", "20s"));
  assert.deepEqual(await moments(), [1320, 1241]);

  await second.evaluate((each) => each.remove());
  await until("the removed player's worker to end", () => page.workers().length === 1);
  await assertAccessible(page);
});

test("its look depends on its own width, and not on the page's styles", async (t) => {
  const page = await visit(
    t,
    `<button>Ours</button><tickreel-player src="demos/${short}" style="width: 1100px"></tickreel-player>`,
  );
  const player = page.locator("tickreel-player");
  await loaded(page);
  assert.equal(
    await page.getByRole("button", { name: "Ours" }).evaluate((each) => getComputedStyle(each).borderRadius),
    "0px",
  );
  const looks = () =>
    player.locator("button, li, canvas").evaluateAll((all) =>
      all.map((each) => {
        const { width, height, color, font, letterSpacing, textTransform } = getComputedStyle(each);
        return [width, height, color, font, letterSpacing, textTransform].join();
      }),
    );
  const before = await looks();
  const rules = "color: red !important; font: italic 30px/3 serif; letter-spacing: 4px; text-transform: uppercase";
  await page.addStyleTag({
    content: `html { font-size: 62.5% } body * { ${rules}; --text: red; --gap: 99px } button { padding: 3em }`,
  });
  assert.deepEqual(await looks(), before);

  const isLogBeside = async () => {
    const [stage, log] = await Promise.all([".tr-stage", ".tr-log"].map((part) => player.locator(part).boundingBox()));
    return log?.x !== stage?.x;
  };
  assert(await isLogBeside());
  await player.evaluate((each) => (each.style.cssText = "width: 500px; height: 450px"));
  assert(!(await isLogBeside()));
  assert.equal((await player.locator("[data-state]").boundingBox())?.height, 450);
});

test("it has a width where the page sizes it by its content, and never overflows", async (t) => {
  const tag = "<tickreel-player></tickreel-player>";
  const page = await visit(
    t,
    `<div style="display: flex">${tag}</div>
     <div style="display: grid; place-items: center">${tag}</div>
     <div style="display: flex"><div>${tag}</div></div>
     <div style="float: left">${tag}</div>`,
  );
  const widths = () => page.locator("tickreel-player").evaluateAll((all) => all.map((each) => each.clientWidth));
  await page.setViewportSize({ width: 1400, height: 800 });
  assert.deepEqual(await widths(), [1024, 1024, 1024, 1024]);
  await page.setViewportSize({ width: 416, height: 800 });
  assert.deepEqual(await widths(), [400, 400, 400, 400]);
});

test("its attributes are properties too, even if they are set before its script has loaded", async (t) => {
  const early = `Object.assign(document.querySelector("tickreel-player"), { src: "demos/${short}", moment: "1100" })`;
  const page = await visit(t, `<tickreel-player></tickreel-player><script>${early}</script>`);
  const player = page.locator("tickreel-player");
  await loaded(page);
  assert.equal(await momentOf(player), 1100);
  await player.evaluate((each) => void Object.assign(each, { moment: "20s", player: "p1", preload: "all" }));
  assert.equal(await momentOf(player), 1320);
  await player.locator(".tr-caption").getByText("Brook").waitFor();
  assert.equal(await player.getAttribute("preload"), "all");
  await player.evaluate((each) => void Object.assign(each, { src: null }));
  assert.deepEqual(await player.evaluate((/** @type {any} */ each) => [each.src, each.currentMoment]), [null, null]);
});

test("it plays bytes, and tells the page and the viewer of a match that cannot be opened", async (t) => {
  const early = `<tickreel-player></tickreel-player><script>
    const player = document.querySelector("tickreel-player");
    window.heard = [];
    for (const type of ["load", "error"]) player.addEventListener(type, (event) => heard.push(event.error?.kind ?? player.currentMoment));
    player.demo = new Uint8Array(${JSON.stringify([...(await readFile(join(desk.replays, short)))])});</script>`;
  const page = await visit(t, early, { expected: /404/ });
  const player = page.locator("tickreel-player");
  await loaded(page);
  await player.evaluate((/** @type {any} */ each) => (each.demo = new File(["This is a letter."], "<b>.reel")));
  await page.getByText(/The match cannot be opened: <b>\.reel/).waitFor();
  await player.evaluate((/** @type {any} */ each) => {
    each.demo = null;
    each.setAttribute("src", "demos/none.reel");
  });
  await page.getByText(/The match cannot be opened: .*none\.reel/).waitFor();
  assert.deepEqual(await page.evaluate("heard"), ["1000", "not_a_demo", "io"]);
});

test("a long match is downloaded whole only when the viewer asks", async (t) => {
  const noise = () => [{ channel: "noise", base64: randomBytes(20_000).toString("base64") }];
  const seconds = 600;
  const filled = Object.fromEntries(Array.from({ length: seconds }, (_, second) => [second, noise()]));
  const long = await desk.record("long", matchLines({ seconds, rate: 2, players: 2, extra: filled }));
  const page = await newPage(browser, t);
  let fetched = 0;
  page.context().on("response", (response) => {
    if (response.url().endsWith(".reel")) fetched += Number(response.headers()["content-length"]);
  });
  await writeFile(
    join(PROJECT, "long.html"),
    html(`<tickreel-player src="demos/${long}" moment="8:00"></tickreel-player>${SCRIPT}`),
  );
  await page.goto(`${site.url}long.html`);
  const offer = page.getByRole("button", { name: "Download all of it" });
  await offer.waitFor();
  await loaded(page, "shown");
  const { size } = await stat(join(desk.replays, long));
  t.diagnostic(`${fetched} of ${size} bytes`);
  assert(fetched > 0 && fetched < size / 4, `${fetched} of ${size} bytes`);
  await offer.click();
  await loaded(page);
  assert(fetched >= size);
});

test("it follows a running match to its end", async (t) => {
  const ticks = [...matchTicks({ seconds: 24, rate: 16, players: 2 })];
  const host = desk.host("live");
  await host.write(ticks.slice(0, 12 * 16).flat());
  await desk.serve("--delay", "0", "--allow-origin", new URL(site.url).origin);
  const url = `${desk.url}demos/${await host.path()}`;
  await until("the match to be served", async () => (await fetch(url, { method: "HEAD" })).ok);
  const page = await visit(t, `<tickreel-player src="${url}"></tickreel-player>`);
  await page.getByRole("button", { name: "Live", pressed: true }).waitFor();
  await host.write(ticks.slice(12 * 16).flat());
  await host.end();
  await page.getByText("/ 0:23").waitFor();
  await page.getByRole("button", { name: "Live" }).waitFor({ state: "hidden" });
  await page.getByRole("slider", { name: "Timeline" }).press("End");
  await page.getByText("The match is over.").waitFor();
  assert.equal(await momentOf(page.locator("tickreel-player")), 24 * 16 - 1);
});

test("it works after a bundler has minified it", async (t) => {
  const stdin = { contents: 'import "tickreel/player";', resolveDir: PROJECT };
  await build({ stdin, bundle: true, minify: true, format: "esm", outfile: join(PROJECT, "bundled-player.js") });
  const script = '<script type="module" src="bundled-player.js"></script>';
  await writeFile(
    join(PROJECT, "bundled.html"),
    html(`<tickreel-player src="demos/${short}"></tickreel-player>${script}`),
  );
  const page = await newPage(browser, t);
  await page.goto(`${site.url}bundled.html`);
  await loaded(page);
  await page.getByText("for everyone").waitFor();
});
