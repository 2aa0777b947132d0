import { createHash } from "node:crypto"; // In a browser, use crypto.subtle.digest.
import { ApolloClient, HttpLink, InMemoryCache } from "@apollo/client";
import { PersistedQueryLink } from "@apollo/client/link/persisted-queries";

export function connect(uri: string, headers: Record<string, string>) {
  const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");
  const link = new PersistedQueryLink({ sha256, useGETForHashedQueries: true }).concat(new HttpLink({ uri, headers }));
  return new ApolloClient({ link, cache: new InMemoryCache() });
}
