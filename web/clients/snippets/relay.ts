import { createClient } from "graphql-ws";
import { Environment, type GraphQLResponse, Network, Observable } from "relay-runtime";

export function connect(url: string, headers: Record<string, string>) {
  const socket = createClient({ url: url.replace(/^http/, "ws"), connectionParams: headers });
  const network = Network.create(
    async ({ id }, variables) => {
      const body = JSON.stringify({ documentId: id, variables });
      return (await fetch(url, { method: "POST", headers: { ...headers, "Content-Type": "application/json" }, body })).json();
    },
    ({ id }, variables) =>
      Observable.create<GraphQLResponse>((sink) => {
        const extensions = { persistedQuery: { version: 1, sha256Hash: id } };
        return socket.subscribe({ query: "", variables, extensions }, { ...sink, next: (answer) => sink.next(answer as GraphQLResponse) });
      }),
  );
  return new Environment({ network });
}
