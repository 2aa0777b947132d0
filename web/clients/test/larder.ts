import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";

const [given] = process.argv.slice(2);
assert(given, "usage: npm run check -- <larder binary>");
// npm runs scripts in the package's directory, but the caller means a path from their own.
const binary = path.resolve(process.env.INIT_CWD ?? ".", given);

const manifests = "generated/apollo.json,generated/relay.json,generated/codegen/persisted-documents.json";

/** `open` takes any document and has no manifest; `locked` takes only the three tools' manifests. */
export const [open, locked] = await Promise.all([
  start({}),
  start({ LARDER_PERSISTED_ONLY: "true", LARDER_PERSISTED_QUERIES: manifests }),
]);

export type Larder = typeof open;

async function start(settings: Record<string, string>) {
  const data = await mkdtemp(path.join(tmpdir(), "larder-clients-"));
  const server = spawn(binary, ["demo", "--data-dir", data, "--listen", "127.0.0.1:0", "--ops-listen", "127.0.0.1:0"], {
    env: { LARDER_LOG_LEVEL: "warn", ...settings },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(server, "exit");
  process.on("exit", () => server.kill());
  after(async () => {
    server.kill();
    await exited;
    await rm(data, { recursive: true });
  });

  let printed = "";
  for await (const line of createInterface(server.stdout)) {
    printed += `${line}\n`;
    if (line.includes("as the admin")) break;
  }
  const [, origin, mei, admin] = /as Mei +(\S+)\/graphiql#token=(\S+).*#token=(\S+)/s.exec(printed) ?? [];
  assert(origin, `The demo did not start: ${printed}`);

  const url = `${origin}/graphql`;
  return {
    url,
    asMei: { Authorization: `Bearer ${mei}` },
    /** Adds a unit of sku_1, and gives the new stock. */
    async restock(): Promise<number> {
      const query = `mutation { adjustStock(input: {skuId: "sku_1", delta: 1, idempotencyKey: "${randomUUID()}"}) { stock { available } } }`;
      const headers = { "Content-Type": "application/json", Authorization: `Bearer ${admin}` };
      const answer = await (await fetch(url, { method: "POST", headers, body: JSON.stringify({ query }) })).json();
      return answer.data.adjustStock.stock.available;
    },
  };
}
