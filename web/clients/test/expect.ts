import assert from "node:assert/strict";
import { EventEmitter, on } from "node:events";
import type { TestContext } from "node:test";
import type { Larder } from "./larder.ts";

export const newestTitles = ["Pork and cabbage dumplings", "Spring onion oil noodles"];

/** Text that a careless transport would change. */
export const awkwardText = (t: TestContext) => `${t.name}: 小梅 🍜 "a+b" & 100% <i>\n\\`;

export const badToken = { Authorization: "Bearer revoked" };

/** Watches fetch, and tells how each request so far carried its documents: "GET id", "POST text", "POST [text,text]". */
export function watchRequests(t: TestContext): () => string[] {
  const { mock } = t.mock.method(globalThis, "fetch");
  const form = (request: { query?: string }) => (request.query ? "text" : "id");
  return () =>
    mock.calls.map(({ arguments: [url, init] }) => {
      const sent = init?.body ? JSON.parse(String(init.body)) : Object.fromEntries(new URL(String(url)).searchParams);
      return `${init?.method} ${Array.isArray(sent) ? `[${sent.map(form)}]` : form(sent)}`;
    });
}

type Subscribe = (next: (available: unknown) => void, error: (error: unknown) => void) => { unsubscribe(): void };

/** A subscriber to sku_1 must get its stock at once, and again when it changes. */
export async function expectLiveStock(larder: Larder, subscribe: Subscribe): Promise<void> {
  const before = await larder.restock();
  const events = new EventEmitter();
  const values = on(events, "next", { signal: AbortSignal.timeout(60_000) });
  const subscription = subscribe((available) => events.emit("next", available), (error) => events.emit("error", error));
  try {
    assert.deepEqual((await values.next()).value, [before]);
    const after = await larder.restock();
    assert.deepEqual((await values.next()).value, [after]);
  } finally {
    subscription.unsubscribe();
  }
}
