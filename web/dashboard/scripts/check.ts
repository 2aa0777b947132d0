// Starts `larder demo`, watches its dashboard in a real browser, and stops it. Usage: npm run check -- <larder binary>
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { launchChromium, watchForProblems } from "../../graphiql/scripts/chromium.ts";

assert(process.argv[2], "usage: npm run check -- <larder binary>");
// npm runs scripts in the package's directory, but the caller means a path from their own.
const binary = path.resolve(process.env.INIT_CWD ?? ".", process.argv[2]);
const markup = "<img src=x>";

await using demo = await startDemo();
await using browser = await launchChromium(chromium);
const problems: string[] = [];
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
page.setDefaultTimeout(60_000);
watchForProblems(page, demo.ops, problems);
const see = (selector: string, hasText: string | RegExp) => page.locator(selector, { hasText }).first().waitFor();

await page.goto(demo.ops);
const reading = setInterval(() => demo.ask(`{ feed(first: 1) { totalCount } viewer { id } cookbooks(category: "${markup}") { totalCount } }`), 50).unref();
await see("#verdict h1", "Healthy");
await see("#operations td", "query feed");
await see("#requests .headline", /[1-9]/);
await see("#latency .headline", /\d (µs|ms|s)/);
await see("#hits .legend", /answers\d/);
await see("#nodes tr", /embedded\s*primary\s*[1-9]/);
await see("#hottest code", "token:(hidden)");
await see("#hottest code", markup);
assert.equal(await page.locator("main img").count(), 0, "A key became markup.");
assert.equal(await page.locator(".plot canvas").count(), await page.locator(".plot").count());
assert.deepEqual(problems, []);
clearInterval(reading);

await demo.stop();
await see("#verdict", "lost the server");
console.log("The dashboard shows live figures, hides the token, keeps a key as text, and notices when the server has gone.");

async function startDemo() {
  const data = await mkdtemp(path.join(tmpdir(), "larder-dashboard-"));
  const server = spawn(binary, ["demo", "--data-dir", data, "--listen", "127.0.0.1:0", "--ops-listen", "127.0.0.1:0"], { env: {} });
  const exited = once(server, "exit");
  process.on("exit", () => server.kill());
  let printed = "";
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (text) => (printed += text));
  const awaitLine = async (pattern: RegExp) => {
    for (const deadline = Date.now() + 60_000; !pattern.test(printed); await sleep(20)) {
      assert(server.exitCode === null && Date.now() < deadline, `The demo did not start: ${printed}`);
    }
    return pattern.exec(printed) ?? [];
  };
  const [, origin, token] = await awaitLine(/as Mei +(\S+)\/graphiql#token=(\S+)\n/);
  const [, ops = ""] = await awaitLine(/"dashboard":"(.+?)\/"/);

  const stop = async () => {
    server.kill();
    await exited;
  };
  return {
    ops,
    stop,
    async ask(query: string) {
      const headers = { "Content-Type": "application/json", Authorization: `Bearer ${token}` };
      // One may still be on its way when the server stops.
      await fetch(`${origin}/graphql`, { method: "POST", headers, body: JSON.stringify({ query }) }).then((answer) => answer.text(), () => {});
    },
    async [Symbol.asyncDispose]() {
      await stop();
      await rm(data, { recursive: true });
    },
  };
}
