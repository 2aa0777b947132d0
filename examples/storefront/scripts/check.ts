// Starts `larder demo` and shops in it with a real browser. Usage: npm run check -- <larder binary> [screenshots folder]
import assert from "node:assert/strict";
import path from "node:path";
import manifest from "../../../internal/demo/storefront/persisted-documents.json" with { type: "json" };
import { startDemo } from "./demo.ts";
import { openPhone } from "./phone.ts";

// npm runs scripts in the package's directory, but the caller means paths from their own.
const [binary, screenshots] = process.argv.slice(2).map((given) => path.resolve(process.env.INIT_CWD ?? ".", given));
assert(binary, "usage: npm run check -- <larder binary> [screenshots folder]");

await using demo = await startDemo(binary);
await using phone = await openPhone(demo.origin, screenshots);
const { page, inspect, spoil } = phone;

const link = (name: string | RegExp) => page.getByRole("link", { name }).first();
const button = (name: string) => page.getByRole("button", { name, exact: true });
const tab = (name: string) => page.getByRole("navigation", { name: "Main" }).getByRole("link", { name });
const see = (text: string | RegExp) => page.getByText(text).first().waitFor();
const arriveAt = (name: string) => page.getByRole("heading", { level: 1, name }).waitFor();
const fill = async (fields: Record<string, string>) => {
  for (const [label, value] of Object.entries(fields)) await page.getByLabel(label).fill(value);
};

async function step(name: string, run: () => Promise<void>) {
  await run().catch(async (error: unknown) => {
    console.error(`failed: ${name}\n${await page.locator("body").ariaSnapshot()}`, phone.problems);
    throw error;
  });
  assert.deepEqual(phone.problems, [], name);
  console.log(`ok: ${name}`);
}

async function scrollToEnd(): Promise<string[]> {
  while (!(await page.getByText("That’s everything.").isVisible())) {
    const cards = await page.getByRole("article").count();
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    await page.getByRole("article").nth(cards).or(page.getByText("That’s everything.")).first().waitFor();
  }
  return page.getByRole("heading", { level: 2 }).allTextContents();
}

async function everyTitle(): Promise<string[]> {
  const { feed } = await demo.asAdmin("{ feed(first: 100) { nodes { title } } }");
  return feed.nodes.map((node: { title: string }) => node.title);
}

async function openFeed(name: string) {
  await link(name).click();
  await link(name).and(page.locator("[aria-current]")).waitFor();
}

const [stockId] = Object.entries(manifest).find(([, text]) => text.startsWith("subscription Stock"))!;

const adjustStock = (skuId: string, delta: number) =>
  demo.asAdmin(`mutation { adjustStock(input: {skuId: "${skuId}", delta: ${delta}, idempotencyKey: "${delta}"}) { stock { id } } }`);

await step("the feeds scroll to their end, with each recipe once", async () => {
  await page.goto("/");
  await see("Pork and cabbage dumplings");
  await inspect("feed");
  await openFeed("Popular");
  assert.deepEqual((await scrollToEnd()).sort(), (await everyTitle()).sort());
  await openFeed("Latest");
  assert.deepEqual(await scrollToEnd(), await everyTitle());
});

await step("going back finds the feed where it was left", async () => {
  await link("Honey oat pancakes").scrollIntoViewIfNeeded();
  const left = await page.evaluate(() => scrollY);
  await link("Honey oat pancakes").click();
  await button("Back").click();
  await arriveAt("Larder");
  assert.equal(await page.evaluate(() => scrollY), left);
});

await step("a recipe records a view, and leads to its author", async () => {
  const viewed = page.waitForResponse((response) => response.request().postData()?.includes("cookbook_25") ?? false);
  await link("Spring onion oil noodles").click();
  assert.deepEqual(await (await viewed).json(), { data: { result: { userErrors: [] } } });
  await see("Ingredients");
  await inspect("recipe");
  await link("Priya").click();
  await see("Smashed cucumber salad");
  await inspect("author");
  await button("Back").click();
});

await step("a product's stock is live, after a first stream that breaks", async () => {
  const broken = { contentType: "text/event-stream", body: "" };
  await page.route(({ searchParams }) => searchParams.get("documentId") === stockId, (route) => route.fulfill(broken), { times: 1 });
  await link("Light soy sauce").click();
  await see(/^Live$/);
  await adjustStock("sku_1", -458);
  await see("42 in stock");
  await inspect("product");
});

await step("a guest registers, and is back at the product", async () => {
  await button("Sign in to buy").click();
  await button("I’m new here").click();
  await fill({ Name: "Robin", Handle: "robin", Password: "a long password" });
  await inspect("register");
  await button("Create account").click();
  await button("Add to cart").waitFor();
});

await step("trying again after a lost answer adds to the cart once", async () => {
  await button("One more").click();
  await button("One more").click();
  await spoil("POST", () => "The gateway lost the answer.");
  await button("Add to cart").click();
  await see("The shop is not answering");
  await button("Add to cart").click();
  await see("Added to your cart");
  assert.equal(await tab("Cart").textContent(), "Cart3");
});

await step("the cart shows a promotion, and what is short", async () => {
  for (const product of ["Sichuan pepper", "Dried wheat noodles"]) {
    await tab("Shop").click();
    await link(product).click();
    await button("Add to cart").click();
    await see("Added to your cart");
  }
  await tab("Cart").click();
  await see("+1 free");
  await inspect("cart");
  await adjustStock("sku_9", -3);
  await page.reload();
  await see("Not enough in stock");
  await page.getByRole("group", { name: "Sichuan pepper" }).getByLabel("One fewer").click();
  await link("Sichuan pepper").waitFor({ state: "detached" });
  await page.getByRole("checkbox", { name: "noodles" }).click();
  await see(/^Total ¥50.40$/);
});

await step("a reservation is refused at a changed price, then held, then released", async () => {
  await demo.asAdmin(`mutation { saveSku(input: {code: "SOY-500", price: "17.00"}) { sku { id } } }`);
  await button("Reserve").click();
  await page.getByRole("alert").waitFor();
  await see(/^Total ¥51.00$/);
  await inspect("refused");
  await button("Reserve").click();
  await arriveAt("Held for you");
  await inspect("reservation");
  assert.deepEqual(await demo.asAdmin(`{ stock(skuId: "sku_1") { available } }`), { stock: { available: 38 } });
  await button("Release").click();
  await arriveAt("Released");
});

await step("a reservation shows when the order system confirms it", async () => {
  await tab("Cart").click();
  await button("Reserve").click();
  await arriveAt("Held for you");
  const { confirmReservation } = await demo.asAdmin(
    `mutation { confirmReservation(id: "${page.url().split("id=")[1]}") { reservation { lines { referrer { handle } } } } }`,
  );
  assert.deepEqual(confirmReservation.reservation.lines, [{ referrer: { handle: "priya" } }]);
  await arriveAt("Paid");
});

await step("a recipe is published once, and its text stays text", async () => {
  const markup = `<b>Rice</b> & "eggs" <img src=x>`;
  await tab("Publish").click();
  await fill({ Title: markup, Category: "lunch", Summary: markup, Ingredients: "rice, 200 g\negg", Steps: `${markup}\nServe.` });
  await inspect("publish");
  await spoil("POST", () => "The gateway lost the answer.");
  await button("Publish").click();
  await see("The shop is not answering");
  await button("Publish").click();
  await arriveAt(markup);
  await link("Short-grain rice").waitFor();
  assert.equal(await page.getByText(markup, { exact: true }).count(), 3);
  assert.equal((await everyTitle()).filter((title) => title === markup).length, 1);
  await inspect("published");
});

await step("the personal feed reaches every recipe", async () => {
  await tab("Recipes").click();
  await openFeed("For you");
  assert.deepEqual((await scrollToEnd()).sort(), (await everyTitle()).sort());
});

await step("failed, stale and missing answers say so", async () => {
  await spoil("GET", () => "The gateway lost the answer.");
  await tab("Shop").click();
  await see("The shop is not answering");
  await inspect("failed");
  await spoil("GET", (body) => JSON.stringify({ ...JSON.parse(body), extensions: { stale: true } }));
  await button("Try again").click();
  await see("This may be out of date");
  await page.emulateMedia({ colorScheme: "dark" });
  await inspect("stale-dark");
  await page.emulateMedia({ colorScheme: "light" });
  await button("Refresh").click();
  await page.getByText("This may be out of date").waitFor({ state: "detached" });
  await page.goto("/#/recipe?id=cookbook_999");
  await see("There is no such recipe");
});

await step("signing out and in again", async () => {
  await tab("Account").click();
  await link("Paid").waitFor();
  await inspect("account");
  await button("Sign out").click();
  await fill({ Handle: "mei", Password: "not her password" });
  await button("Sign in").click();
  await page.getByRole("alert").waitFor();
  await fill({ Password: demo.password });
  await button("Sign in").click();
  await see("No reservations yet");
  await tab("Cart").click();
  await see("Your cart is empty");
  await inspect("empty");
});

await step("a token that is no longer good leads back to signing in", async () => {
  await page.evaluate(() => localStorage.setItem("larder-token", "revoked"));
  await tab("Account").click();
  await arriveAt("Welcome back");
  // The browser logs each refused request.
  assert.deepEqual(phone.problems.splice(0).filter((problem) => !problem.includes("status of 401")), []);
});

await phone.compose("storefront", ["feed", "recipe", "product", "cart"]);
