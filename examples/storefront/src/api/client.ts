// The whole transport. An operation travels as its id: the app holds no GraphQL text.
import type { TypedDocumentNode } from "@graphql-typed-document-node/core";
import { setToken, token } from "./session";

const endpoint = "/graphql";
const timeout = 15_000;
const reconnectDelay = 2_000;

export type Operation<Data, Variables> = TypedDocumentNode<Data, Variables> & { __meta__?: { hash: string } };

export interface Answer<Data> {
  data: Data;
  /** The server could not confirm that this is current. */
  stale: boolean;
}

interface Body<Data> {
  data?: Data | null;
  errors?: { message: string; path?: (string | number)[]; extensions?: { code?: string } }[];
  extensions?: { stale?: boolean };
}

const wording: Record<string, string> = {
  UNAVAILABLE: "The shop is not answering. Please try again.",
  RATE_LIMITED: "That was too many requests. Please wait a moment.",
  UNAUTHENTICATED: "Please sign in again.",
  PERSISTED_QUERY_NOT_FOUND: "This page is out of date. Please reload it.",
};

/** A fault of the request or the server. After one, a mutation may or may not have happened. */
export class Fault extends Error {
  constructor(code: string, message?: string) {
    super(wording[code] ?? message);
  }
}

/** Queries go by GET, so that the browser revalidates by ETag and an unchanged answer costs no body. */
export function query<Data, Variables>(operation: Operation<Data, Variables>, variables: Variables) {
  return send<Data>(addressOf(operation, variables), {});
}

export async function mutate<Data, Variables>(operation: Operation<Data, Variables>, variables: Variables) {
  const body = JSON.stringify({ documentId: operation.__meta__?.hash, variables });
  return (await send<Data>(endpoint, { method: "POST", headers: { "Content-Type": "application/json" }, body })).data;
}

/** Calls back with each value, and with undefined while none is current. It reconnects until it is stopped. */
export function subscribe<Data, Variables>(
  operation: Operation<Data, Variables>,
  variables: Variables,
  onValue: (data: Data | undefined) => void,
): () => void {
  let source: EventSource;
  let retry: number | undefined;
  const stop = () => {
    source.close();
    clearTimeout(retry);
  };
  const reconnect = () => {
    stop();
    onValue(undefined);
    retry = window.setTimeout(connect, reconnectDelay * (1 + Math.random()));
  };
  const connect = () => {
    // EventSource sends no token, and stock is public.
    source = new EventSource(addressOf(operation, variables));
    source.addEventListener("next", (event) => {
      const body: Body<Data> = JSON.parse(event.data);
      onValue(body.extensions?.stale ? undefined : (body.data ?? undefined));
    });
    source.addEventListener("complete", reconnect);
    source.addEventListener("error", reconnect);
  };
  connect();
  return stop;
}

function addressOf<Data, Variables>(operation: Operation<Data, Variables>, variables: Variables): string {
  return `${endpoint}?${new URLSearchParams({ documentId: operation.__meta__?.hash ?? "", variables: JSON.stringify(variables) })}`;
}

async function send<Data>(address: string, init: RequestInit): Promise<Answer<Data>> {
  const [headers, sent] = [new Headers(init.headers), token()];
  headers.set("Accept", "application/graphql-response+json");
  if (sent) headers.set("Authorization", `Bearer ${sent}`);

  const body: Body<Data> = await fetch(address, { ...init, headers, signal: AbortSignal.timeout(timeout) })
    .then((response) => response.json())
    .catch(() => ({}));
  // A product's stock may fail alone, and the screen then does without it. Any other null would pass for "not found".
  const error = body.errors?.find((error) => error.path?.at(-1) !== "stock");
  if (body.data && !error) return { data: body.data, stale: body.extensions?.stale ?? false };

  const code = error?.extensions?.code ?? "UNAVAILABLE";
  if (code === "UNAUTHENTICATED" && sent === token()) setToken(null);
  throw new Fault(code, error?.message);
}
