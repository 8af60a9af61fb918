// The package as a user has it: installed from its tarball in an empty project. Node imports it from there, and a
// server on loopback gives that project's files to Chromium.
//
// `REEL_WEB` names the folder that `scripts/web-package` has built into. The default is `dist`.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createReadStream, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { stat } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

/** @import { AddressInfo } from "node:net" */

export const ROOT = resolve(import.meta.dirname, "../../../..");
export const GOLDEN = join(ROOT, "tests/golden");
/** The folder with the tarball and the checker. */
export const BUILT = resolve(process.env.REEL_WEB ?? join(ROOT, "dist"));
/** The native command. */
export const BINARY = resolve(process.env.REEL_BINARY ?? join(ROOT, "target/debug/tickreel"));

const TYPES = new Map([
  [".html", "text/html; charset=utf-8"],
  [".js", "text/javascript"],
  [".css", "text/css"],
]);
const IMPORTS = {
  tickreel: "/node_modules/tickreel/index.js",
  "tickreel/player": "/node_modules/tickreel/player.js",
  "tickreel/record": "/node_modules/tickreel/record.js",
};
/** The start of a page on which the package's entries can be imported by their names. */
export const PAGE_HEAD = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Test</title>
<link rel="icon" href="data:,"><script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>`;

/** The project, which is deleted when this process exits. Tests may put files into it. */
export const PROJECT = install();

function install() {
  const tarball = readdirSync(BUILT).find((name) => /^tickreel-.*\.tgz$/.test(name));
  if (!tarball) throw new Error(`${BUILT} has no package: run scripts/web-package, or name its folder in REEL_WEB`);
  const project = mkdtempSync(join(tmpdir(), "tickreel-project-"));
  process.on("exit", () => rmSync(project, { recursive: true, force: true }));
  writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module" }));
  writeFileSync(join(project, "index.html"), PAGE_HEAD);
  writeFileSync(join(project, "load.js"), "export const load = (name) => import(name);");
  const flags = ["--offline", "--no-audit", "--no-fund", "--silent"];
  execFileSync("npm", ["install", ...flags, join(BUILT, tarball)], { cwd: project, stdio: "inherit" });
  return project;
}

/**
 * Imports an entry of the package, as a script in the project would.
 * @param {string} name
 */
export async function importInstalled(name) {
  const { load } = await import(pathToFileURL(join(PROJECT, "load.js")).href);
  return load(name);
}

/**
 * A plain static server, with ranges, of the project at `/` and the golden files at `/golden/`. Close it when done.
 * @param {Record<string, string>} more Further folders, by a path such as `/demos/`.
 */
export async function serveProject(more = {}) {
  const folders = Object.entries({ ...more, "/golden/": GOLDEN, "/": PROJECT });
  const server = createServer(async (request, response) => {
    const path = decodeURIComponent(new URL(request.url ?? "", "http://server").pathname).replace(/\/$/, "/index.html");
    const [prefix, folder] = folders.find(([prefix]) => path.startsWith(prefix)) ?? [];
    const file = join(folder ?? "", path.slice(prefix?.length));
    const found = await stat(file).catch(() => null);
    if (!found?.isFile()) return void response.writeHead(404).end();
    const headers = { "content-type": TYPES.get(extname(file)) ?? "application/octet-stream" };
    const [isRange, first, last] = /^bytes=(\d*)-(\d*)$/.exec(request.headers.range ?? "") ?? [];
    const start = !isRange ? 0 : first ? Number(first) : Math.max(0, found.size - Number(last));
    const end = Math.min(found.size - 1, first && last ? Number(last) : Infinity);
    if (isRange && start > end) return void response.writeHead(416, { "content-range": `bytes */${found.size}` }).end();
    const range = isRange ? { "content-range": `bytes ${start}-${end}/${found.size}` } : {};
    response.writeHead(isRange ? 206 : 200, { ...headers, ...range, "content-length": end + 1 - start });
    if (request.method === "HEAD" || start > end) return void response.end();
    createReadStream(file, { start, end }).pipe(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    /** It ends in a slash, and is the address of an empty page with `PAGE_HEAD`. */
    url: `http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}/`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
