import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

test("docs/clients.md shows the files that these tests run, and no other code", () => {
  const configs = ["codegen.ts", "persisted-query-manifest.config.json", "relay.config.json"];
  const files = [...configs, ...readdirSync("snippets").map((name) => `snippets/${name}`)];
  const blocks = [...readFileSync("../../docs/clients.md", "utf8").matchAll(/^```(?:ts|json)\n(.*?)^```$/gms)];
  assert.deepEqual(blocks.map(([, code]) => code).sort(), files.map((file) => readFileSync(file, "utf8")).sort());
});
