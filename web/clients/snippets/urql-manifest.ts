import { cacheExchange, Client, fetchExchange } from "@urql/core";
import { persistedExchange } from "@urql/exchange-persisted";

export function connect(url: string, headers: Record<string, string>) {
  const persisted = persistedExchange({
    generateHash: async (_, document) => (document as { __meta__?: { hash: string } }).__meta__?.hash,
    enforcePersistedQueries: true,
    enableForMutation: true,
    enableForSubscriptions: true,
  });
  return new Client({ url, fetchOptions: { headers }, fetchSubscriptions: true, exchanges: [cacheExchange, persisted, fetchExchange] });
}
