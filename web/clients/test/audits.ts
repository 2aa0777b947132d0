import assert from "node:assert/strict";
import { test } from "node:test";
import { auditServer } from "graphql-http";
import { open } from "./larder.ts";

test("all 61 audits of graphql-http pass", async () => {
  const results = await auditServer({ url: open.url });
  assert.deepEqual(results.flatMap((result) => (result.status === "ok" ? [] : `${result.id} ${result.name}: ${result.reason}`)), []);
  assert.equal(results.length, 61);
});
