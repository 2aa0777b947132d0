import { createClient } from "graphql-sse";

export function watchStock(url: string, headers: Record<string, string>, skuId: string) {
  const client = createClient({ url, headers });
  return client.iterate<{ stockChanged: { available: number } }>({
    query: "subscription ($skuId: ID!) { stockChanged(skuId: $skuId) { available } }",
    variables: { skuId },
  });
}
