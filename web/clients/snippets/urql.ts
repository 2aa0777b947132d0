import { cacheExchange, Client, fetchExchange } from "@urql/core";

export function connect(url: string, headers: Record<string, string>) {
  return new Client({ url, fetchOptions: { headers }, fetchSubscriptions: true, exchanges: [cacheExchange, fetchExchange] });
}
