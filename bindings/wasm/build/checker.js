// Makes the checker: one page that holds its script, its styles, the WebAssembly module and the licence notices.

import { createHash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";

import { classicScript } from "./embedded.js";
import { pack } from "./pack.js";
import { checkerStyles } from "./styles.js";

const HOME = join(import.meta.dirname, "..");
/** The page must fit into a mail or a ticket. */
const BYTES_MAX = 1_000_000;

/**
 * @param {string} version
 * @param {string} folder The package's folder, which has the licences.
 * @param {string} out
 * @param {boolean} isDebug
 */
export async function writeChecker(version, folder, out, isDebug) {
  const [script, styles] = await Promise.all([classicScript("checker/main.js"), checkerStyles()]);
  if (/<\/script|<!--/i.test(script)) throw new Error("the checker's script would end its element");
  const licences = ["LICENSE-MIT", "LICENSE-APACHE", "THIRD-PARTY-NOTICES.txt"];
  const notices = await Promise.all(licences.map((name) => readFile(join(folder, name), "utf8")));
  const hash = (/** @type {string} */ text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  // The worker inherits the policy, so neither it nor the page can make a request.
  const policy = [
    "default-src 'none'",
    `script-src ${hash(script)} 'wasm-unsafe-eval'`,
    `style-src ${hash(styles)}`,
    "worker-src blob:",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  /** @type {Record<string, string>} */
  const values = {
    version,
    policy: policy.join("; "),
    icon: `data:image/svg+xml;base64,${await readFile(join(HOME, "../../remote/web/icon.svg"), "base64")}`,
    notices: pack(notices.join("\n\n"), isDebug),
    styles: `<style>${styles}</style>`,
    script: `<script>${script}</script>`,
  };
  const template = await readFile(join(HOME, "checker/index.html"), "utf8");
  const page = template.replace(/(?:<!-- )?\{\{(\w+)\}\}(?: -->)?/g, (_, name) => values[name]);
  const bytes = Buffer.byteLength(page);
  if (!isDebug && bytes >= BYTES_MAX)
    throw new Error(`the checker has ${bytes} bytes, and must stay under ${BYTES_MAX}`);
  await writeFile(join(out, "tickreel-checker.html"), page);
}
