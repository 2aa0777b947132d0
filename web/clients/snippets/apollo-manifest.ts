import { ApolloClient, ApolloLink, HttpLink, InMemoryCache } from "@apollo/client";
import { PersistedQueryLink } from "@apollo/client/link/persisted-queries";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import { generatePersistedQueryIdsFromManifest } from "@apollo/persisted-query-lists";
import { createClient } from "graphql-ws";
import manifest from "../generated/apollo.json" with { type: "json" };

export function connect(uri: string, headers: Record<string, string>) {
  const ids = generatePersistedQueryIdsFromManifest({ loadManifest: () => manifest });
  const transport = ApolloLink.split(
    ({ operationType }) => operationType === "subscription",
    new GraphQLWsLink(createClient({ url: uri.replace(/^http/, "ws"), connectionParams: headers })),
    new HttpLink({ uri, headers }),
  );
  const link = new PersistedQueryLink({ ...ids, useGETForHashedQueries: true }).concat(transport);
  return new ApolloClient({ link, cache: new InMemoryCache() });
}
