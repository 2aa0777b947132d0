import { ApolloClient, InMemoryCache } from "@apollo/client";
import { BatchHttpLink } from "@apollo/client/link/batch-http";

export function connect(uri: string, headers: Record<string, string>) {
  return new ApolloClient({ link: new BatchHttpLink({ uri, headers, batchMax: 20 }), cache: new InMemoryCache() });
}
