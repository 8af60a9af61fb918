// A moderator's first sign-in and password, in a browser that decides for itself where cookies go.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { assertAccessible, launch, newPage } from "./support/browser.js";
import { Desk } from "./support/desk.js";
import { behindPrefix, listen } from "./support/servers.js";

const PASSWORD = "a long enough password";
const browser = await launch();
after(() => browser.close());

/**
 * A desk on its first start, and the link that it has printed.
 * @param {import("node:test").TestContext} t
 */
async function newDesk(t) {
  const desk = await Desk.create();
  t.after(() => desk.close());
  await desk.serve("--desk", desk.state);
  return { desk, link: await desk.printed(/^(http:\S+link=\w{64})$/m) };
}

test("behind a prefix, a moderator signs in, sets a password, signs out and returns to their page", async (t) => {
  const { desk, link } = await newDesk(t);
  const site = await behindPrefix(t, desk, "eu/");
  const page = await newPage(browser, t, {
    viewport: { width: 360, height: 720 },
    expected: /status of (401|403|410)/,
  });
  const signOut = page.getByRole("button", { name: "Sign out" });

  await page.goto(link.replace(desk.url, site));
  await assertAccessible(page);
  await page.getByRole("button", { name: "Sign in" }).press("Enter");
  await page.waitForURL(`${site}staff/`);
  const cookies = (await page.context().cookies()).map(({ path, httpOnly, sameSite }) => [path, httpOnly, sameSite]);
  assert.deepEqual(cookies, Array(2).fill(["/eu/staff", true, "Lax"]));

  await page.getByRole("link", { name: "Set a password" }).click();
  await page.getByRole("heading", { name: "Set a password" }).waitFor();
  await assertAccessible(page);
  await page.getByLabel("New password, of").fill(PASSWORD);
  await page.getByLabel("New password again").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await page.getByText("Your password is saved").waitFor();
  await assertAccessible(page);
  await signOut.click();
  await page.waitForURL(`${site}staff/sign-in`);

  await page.goto(link.replace(desk.url, site));
  await page.getByRole("heading", { name: "This link no longer works" }).waitFor();
  await assertAccessible(page);

  await page.goto(`${site}staff/?map=dust`);
  await page.getByLabel("Name").fill("admin");
  await page.getByLabel("Password").fill("a typing error");
  await page.keyboard.press("Enter");
  await page.getByText("The name or the password is wrong").waitFor();
  await assertAccessible(page);
  await page.getByLabel("Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await page.waitForURL(`${site}staff/?map=dust`);
  await signOut.waitFor();
});

test("a form on another port of the same host is refused, although the browser sends the cookie", async (t) => {
  const { desk, link } = await newDesk(t);
  const page = await newPage(browser, t, { expected: /status of 403/ });
  await page.goto(link);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.waitForURL(`${desk.url}staff/`);
  const token = await page.locator("[name=form_token]").first().inputValue();
  const form = `<form method=post action=${desk.url}staff/sign-out><button name=form_token value=${token}>Go</button></form>`;
  await page.goto(await listen(t, (_, answer) => answer.writeHead(200, { "content-type": "text/html" }).end(form)));
  await page.getByRole("button").click();
  await page.getByText("the form was sent from another site").waitFor();
  await page.goto(`${desk.url}staff/`);
  await page.getByRole("button", { name: "Sign out" }).waitFor();
});
