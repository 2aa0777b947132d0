import assert from "node:assert/strict";
import { test } from "node:test";
import { createClient } from "graphql-ws";
import * as sse from "../snippets/graphql-sse.ts";
import * as ws from "../snippets/graphql-ws.ts";
import { badToken } from "./expect.ts";
import { locked, open } from "./larder.ts";

for (const [name, { watchStock }] of Object.entries({ "graphql-ws": ws, "graphql-sse": sse })) {
  test(`${name} gets the stock, and each change`, { timeout: 60_000 }, async (t) => {
    const before = await open.restock();
    const stock = watchStock(open.url, open.asMei, "sku_1");
    t.after(() => stock.return?.());
    assert.deepEqual((await stock.next()).value, { data: { stockChanged: { available: before } } });
    const after = await open.restock();
    assert.deepEqual((await stock.next()).value, { data: { stockChanged: { available: after } } });
  });

  test(`${name} gets no unlisted document past a persisted-only server`, { timeout: 60_000 }, async () => {
    const { value } = await watchStock(locked.url, locked.asMei, "sku_1").next().catch((errors: unknown) => ({ value: { errors } }));
    assert.equal(value.errors[0].extensions.code, "FORBIDDEN");
  });
}

test("graphql-ws is closed as forbidden for a refused token", { timeout: 60_000 }, () => {
  // Left alone, the client would try again for half a minute, in case the app has a new token by then.
  const client = createClient({ url: open.url.replace(/^http/, "ws"), connectionParams: badToken, retryAttempts: 0 });
  return assert.rejects(client.iterate({ query: "{ viewer { id } }" }).next(), { code: 4403 });
});
