import assert from "node:assert/strict";
import { test } from "node:test";
import { FeedDocument, MeDocument, SetBioDocument, StockDocument } from "../generated/codegen/graphql.ts";
import * as plain from "../snippets/urql.ts";
import * as manifest from "../snippets/urql-manifest.ts";
import * as automatic from "../snippets/urql-persisted.ts";
import { awkwardText, badToken, expectLiveStock, newestTitles, watchRequests } from "./expect.ts";
import { locked, open } from "./larder.ts";

for (const { name, connect, larder, sends } of [
  { name: "urql", ...plain, larder: open, sends: ["GET text", "GET text"] },
  { name: "urql with automatic persisted queries", ...automatic, larder: open, sends: ["GET id", "GET text", "GET id"] },
  { name: "urql with graphql-codegen's manifest", ...manifest, larder: locked, sends: ["GET id", "GET id"] },
]) {
  test(`${name} reads`, async (t) => {
    const requests = watchRequests(t);
    for (const client of [connect(larder.url, {}), connect(larder.url, {})]) {
      const { data, error } = await client.query(FeedDocument, { first: 2 });
      assert.ifError(error);
      assert.deepEqual(data?.feed.nodes.map((node) => node.title), newestTitles);
    }
    assert.deepEqual(requests(), sends);
  });

  test(`${name} writes`, async (t) => {
    const client = connect(larder.url, larder.asMei);
    assert.ifError((await client.mutation(SetBioDocument, { bio: awkwardText(t) })).error);
    assert.equal((await client.query(MeDocument, {})).data?.viewer?.author.bio, awkwardText(t));
  });

  test(`${name} subscribes`, () =>
    expectLiveStock(larder, (next, error) =>
      connect(larder.url, {}).subscription(StockDocument, { skuId: "sku_1" })
        .subscribe((answer) => (answer.error ? error(answer.error) : next(answer.data?.stockChanged.available)))));

  test(`${name} reads the code of a refused token`, async () => {
    const { error } = await connect(larder.url, badToken).query(MeDocument, {});
    assert.equal(error?.graphQLErrors[0]?.extensions.code, "UNAUTHENTICATED");
  });
}

test("urql gets no unlisted document past a persisted-only server", async () => {
  for (const { connect } of [plain, automatic]) {
    const { error } = await connect(locked.url, locked.asMei).query("{ categories { name } }", {});
    assert.equal(error?.graphQLErrors[0]?.extensions.code, "FORBIDDEN");
  }
});
