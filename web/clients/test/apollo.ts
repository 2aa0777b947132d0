import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test, type TestContext } from "node:test";
import { type ApolloClient, CombinedGraphQLErrors, gql } from "@apollo/client";
import type * as typed from "../generated/codegen/graphql.ts";
import * as automatic from "../snippets/apollo.ts";
import * as batch from "../snippets/apollo-batch.ts";
import * as manifest from "../snippets/apollo-manifest.ts";
import { awkwardText, badToken, expectLiveStock, newestTitles, watchRequests } from "./expect.ts";
import { locked, open } from "./larder.ts";

const read = (name: string) => gql(readFileSync(`operations/${name}.graphql`, "utf8"));
const Feed: typeof typed.FeedDocument = read("Feed");
const Me: typeof typed.MeDocument = read("Me");
const SetBio: typeof typed.SetBioDocument = read("SetBio");
const Stock: typeof typed.StockDocument = read("Stock");

const hasCode = (code: string) => (error: unknown) => CombinedGraphQLErrors.is(error) && error.errors[0]?.extensions?.code === code;

async function readFeed(client: ApolloClient) {
  const { data } = await client.query({ query: Feed, variables: { first: 2 }, fetchPolicy: "network-only" });
  assert.deepEqual(data?.feed.nodes.map((node) => node.title), newestTitles);
}

async function writeAndRead(t: TestContext, client: ApolloClient) {
  await client.mutate({ mutation: SetBio, variables: { bio: awkwardText(t) } });
  assert.equal((await client.query({ query: Me })).data?.viewer?.author.bio, awkwardText(t));
}

test("Apollo registers a query once, and then sends its hash by GET", async (t) => {
  const requests = watchRequests(t);
  await readFeed(automatic.connect(open.url, {}));
  await readFeed(automatic.connect(open.url, {}));
  assert.deepEqual(requests(), ["GET id", "POST text", "GET id"]);
  await writeAndRead(t, automatic.connect(open.url, open.asMei));
});

test("Apollo batches queries and mutations, and one failure spoils no other", async (t) => {
  const [requests, client] = [watchRequests(t), batch.connect(open.url, open.asMei)];
  const [, written] = await Promise.all([
    readFeed(client),
    client.mutate({ mutation: SetBio, variables: { bio: awkwardText(t) } }),
    assert.rejects(client.query({ query: Feed, variables: { first: 101 } }), hasCode("BAD_USER_INPUT")),
  ]);
  assert.equal(written.data?.updateProfile.author?.bio, awkwardText(t));
  assert.deepEqual(requests(), ["POST [text,text,text]"]);
});

test("Apollo's manifest passes a persisted-only server with no text", async (t) => {
  const [requests, client] = [watchRequests(t), manifest.connect(locked.url, locked.asMei)];
  await readFeed(client);
  await writeAndRead(t, client);
  assert.deepEqual(requests(), ["GET id", "POST id", "GET id"]);
});

test("Apollo subscribes on a persisted-only server", () =>
  expectLiveStock(locked, (next, error) =>
    manifest.connect(locked.url, locked.asMei).subscribe({ query: Stock, variables: { skuId: "sku_1" } })
      .subscribe((answer) => (answer.error ? error(answer.error) : next(answer.data?.stockChanged.available)))));

test("Apollo gets no unlisted document past a persisted-only server", async () => {
  for (const { connect } of [automatic, batch]) {
    await assert.rejects(connect(locked.url, locked.asMei).query({ query: gql("{ categories { name } }") }), hasCode("FORBIDDEN"));
  }
});

test("Apollo reads the code of a refused token", () =>
  assert.rejects(automatic.connect(open.url, badToken).query({ query: Me }), hasCode("UNAUTHENTICATED")));
