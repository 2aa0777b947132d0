import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";

/** Starts a new demo that takes nothing but its manifest's operations, except from the admin. */
export async function startDemo(binary: string) {
  const data = await mkdtemp(path.join(tmpdir(), "larder-storefront-"));
  const server = spawn(binary, ["demo", "--persisted-only", "--data-dir", data, "--listen", "127.0.0.1:0", "--ops-listen", "127.0.0.1:0"], {
    env: { LARDER_LOG_LEVEL: "warn" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(server, "exit");
  process.on("exit", () => server.kill());

  let printed = "";
  for await (const line of createInterface(server.stdout)) {
    printed += `${line}\n`;
    if (line.includes('password "')) break;
  }
  const [, origin, token, password] = /as the admin +(\S+)\/graphiql#token=(\S+).*password "(.+?)"/s.exec(printed) ?? [];
  assert(origin && password, `The demo did not start: ${printed}`);

  return {
    origin,
    password,
    async asAdmin(query: string) {
      const headers = { "Content-Type": "application/json", Authorization: `Bearer ${token}` };
      const answer = await (await fetch(`${origin}/graphql`, { method: "POST", headers, body: JSON.stringify({ query }) })).json();
      assert.equal(answer.errors, undefined);
      return answer.data;
    },
    async [Symbol.asyncDispose]() {
      server.kill();
      await exited;
      await rm(data, { recursive: true });
    },
  };
}
