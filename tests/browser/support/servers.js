// Other servers on loopback, which last as long as one test.

import { once } from "node:events";
import { createServer, request } from "node:http";

/** @import { AddressInfo } from "node:net" */

/**
 * Starts a server, and gives its address.
 * @param {import("node:test").TestContext} t
 * @param {import("node:http").RequestListener} answer
 */
export async function listen(t, answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}/`;
}

/**
 * Starts a proxy that has a desk under a path such as `eu/`, and gives the desk's address there.
 * @param {import("node:test").TestContext} t
 * @param {import("./desk.js").Desk} desk
 * @param {string} prefix
 */
export async function behindPrefix(t, desk, prefix) {
  const proxy = await listen(t, (asked, answer) => {
    if (!asked.url?.startsWith(`/${prefix}`)) return void answer.writeHead(404).end();
    const { method, headers } = asked;
    const passed = request(desk.url + asked.url.slice(prefix.length + 1), { method, headers });
    passed.on("response", (given) => given.pipe(answer.writeHead(given.statusCode ?? 502, given.headers)));
    asked.pipe(passed.on("error", () => answer.destroy()));
  });
  return proxy + prefix;
}
