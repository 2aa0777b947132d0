import { createClient } from "graphql-ws";

export function watchStock(url: string, headers: Record<string, string>, skuId: string) {
  const client = createClient({ url: url.replace(/^http/, "ws"), connectionParams: headers });
  return client.iterate<{ stockChanged: { available: number } }>({
    query: "subscription ($skuId: ID!) { stockChanged(skuId: $skuId) { available } }",
    variables: { skuId },
  });
}
