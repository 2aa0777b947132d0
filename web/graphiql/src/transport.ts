import { createTransport, type CreateTransportOptions, type Transport } from "@graphiql/toolkit";
import { createClient } from "graphql-sse";

const options = { url: "/graphql", supportedMethods: ["POST"], enableIncrementalDelivery: false } satisfies CreateTransportOptions;

/** Posts operations to the server that served the page. Subscriptions use server-sent events. */
export const transport: Transport = {
  url: options.url,
  method: "POST",
  supportedMethods: options.supportedMethods,
  // The toolkit passes no headers to a subscription client, so each request gets a client with its own.
  send(request) {
    const subscriptionClient = createClient({ url: options.url, headers: request.headers, retryAttempts: 0 });
    return createTransport({ ...options, subscriptionClient }).send(request);
  },
};
