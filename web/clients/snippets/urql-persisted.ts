import { cacheExchange, Client, fetchExchange } from "@urql/core";
import { persistedExchange } from "@urql/exchange-persisted";

export function connect(url: string, headers: Record<string, string>) {
  const exchanges = [cacheExchange, persistedExchange({ enableForMutation: true }), fetchExchange];
  return new Client({ url, fetchOptions: { headers }, fetchSubscriptions: true, exchanges });
}
