import assert from "node:assert/strict";
import { test } from "node:test";
import { commitMutation, fetchQuery, requestSubscription } from "relay-runtime";
import Feed, { type operationsFeedQuery } from "../generated/relay/operationsFeedQuery.graphql.ts";
import Node, { type operationsNodeQuery } from "../generated/relay/operationsNodeQuery.graphql.ts";
import SetBio from "../generated/relay/operationsSetBioMutation.graphql.ts";
import Stock, { type operationsStockSubscription } from "../generated/relay/operationsStockSubscription.graphql.ts";
import { connect } from "../snippets/relay.ts";
import { awkwardText, expectLiveStock, newestTitles, watchRequests } from "./expect.ts";
import { locked } from "./larder.ts";

test("Relay reads, writes and refetches a node on a persisted-only server", async (t) => {
  const [requests, environment] = [watchRequests(t), connect(locked.url, locked.asMei)];
  const page = await fetchQuery<operationsFeedQuery>(environment, Feed, { first: 2 }).toPromise();
  assert.deepEqual(page?.feed.nodes.map((node) => node.title), newestTitles);

  await new Promise((onCompleted, onError) =>
    commitMutation(environment, { mutation: SetBio, variables: { bio: awkwardText(t) }, onCompleted, onError }));
  const refetched = await fetchQuery<operationsNodeQuery>(connect(locked.url, {}), Node, { id: "author_1" }).toPromise();
  assert.equal(refetched?.node?.bio, awkwardText(t));
  assert.deepEqual(requests(), ["POST id", "POST id", "POST id"]);
});

test("Relay subscribes on a persisted-only server", () =>
  expectLiveStock(locked, (next, onError) => ({
    unsubscribe: requestSubscription<operationsStockSubscription>(connect(locked.url, locked.asMei), {
      subscription: Stock,
      variables: { skuId: "sku_1" },
      onNext: (data) => next(data?.stockChanged.available),
      onError,
    }).dispose,
  })));
