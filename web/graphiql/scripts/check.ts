// Opens a running server's GraphiQL in a browser and runs the default query, as a first visitor would, and then a subscription.
import path from "node:path";
import { chromium, type Page, type Worker } from "playwright-core";
import { launchChromium, watchForProblems } from "./chromium.ts";

interface FeedAnswer {
  data?: { feed?: { nodes?: { id: string }[] } } | null;
  errors?: unknown;
}

const [address, screenshot] = process.argv.slice(2);
if (!address || !URL.canParse(address)) {
  console.error("usage: npm run check -- <url> [screenshot.png]");
  process.exit(2);
}

const hasToken = address.includes("#token=");
const problems: string[] = [];
const browser = await launchChromium(chromium);
try {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(60_000);
  watchForProblems(page, new URL(address).origin, problems);
  await runDefaultQuery(page, address)
    .then(() => runSubscription(page))
    .catch((error: unknown) => problems.push(String(error)));
  // npm runs scripts in the package's directory, but the caller means a path from their own.
  if (screenshot) await page.screenshot({ path: path.resolve(process.env.INIT_CWD ?? ".", screenshot) });
} finally {
  await browser.close();
}

if (problems.length > 0) {
  console.error(problems.join("\n"));
  process.exit(1);
}
console.log("GraphiQL shows the feed and a subscription, with no errors and no request to another origin.");

async function runDefaultQuery(page: Page, url: string): Promise<void> {
  const loaded = await page.goto(url);
  if (!loaded?.ok()) throw new Error(`The page answered ${loaded?.status()}.`);
  await page.locator(".graphiql-query-editor .view-lines", { hasText: "feed" }).waitFor();

  // The editor draws only the lines in view, so the whole answer is read from the network.
  const [response] = await Promise.all([
    page.waitForResponse((candidate) => candidate.request().postDataJSON()?.operationName === "Feed"),
    page.getByRole("button", { name: "Run operation" }).click(),
  ]);
  const answer: FeedAnswer = await response.json();
  if (answer.errors) throw new Error(`The answer has errors: ${JSON.stringify(answer.errors)}`);
  const first = answer.data?.feed?.nodes?.[0];
  if (!first) throw new Error(`The answer has no cookbooks: ${JSON.stringify(answer)}`);

  await page.locator(".graphiql-response .view-lines", { hasText: first.id }).waitFor();

  // The query runs without this worker, but completion and validation do not.
  const isGraphQLWorker = (worker: Worker) => worker.url().endsWith("/graphql.worker.js");
  if (!page.workers().some(isGraphQLWorker)) await page.waitForEvent("worker", isGraphQLWorker);
}

async function runSubscription(page: Page): Promise<void> {
  await page.locator(".graphiql-query-editor .view-lines").click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText('subscription LiveStock { stockChanged(skuId: "sku_1") { available } }');
  await page.locator(".graphiql-execute-button", { hasText: "LiveStock" }).waitFor();

  const [request] = await Promise.all([
    page.waitForRequest((candidate) => candidate.postDataJSON()?.operationName === "LiveStock"),
    page.getByRole("button", { name: "Run operation" }).click(),
  ]);
  if (hasToken && !request.headers().authorization) throw new Error("The subscription has no Authorization header.");
  await page.locator(".graphiql-response .view-lines", { hasText: "stockChanged" }).waitFor();
}
