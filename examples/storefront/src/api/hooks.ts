// Hooks read their variables once: a screen is mounted anew for each address.
import { useEffect, useRef, useState } from "preact/hooks";
import { visit } from "../navigation";
import { type Answer, mutate, type Operation, query, subscribe } from "./client";

export interface Loading<Data> extends Partial<Answer<Data>> {
  error?: string;
  reload: () => Promise<void>;
}

// A read that follows a write sees it, so the app keeps no cache to patch: after a mutation, it asks again.
const shown = new Set<() => Promise<void>>();

export function useQuery<Data, Variables>(operation: Operation<Data, Variables>, variables: Variables): Loading<Data> {
  const [state, setState] = useState<Omit<Loading<Data>, "reload">>({});
  const latest = useRef(0);
  async function reload() {
    const turn = ++latest.current;
    const next = await query(operation, variables).catch((fault: Error) => ({ error: fault.message }));
    if (turn === latest.current) setState((last) => ({ data: last.data, ...next }));
  }
  useEffect(() => {
    shown.add(reload);
    void reload();
    return () => void shown.delete(reload);
  }, []);
  return { ...state, reload };
}

interface Connection<Item> {
  nodes: Item[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

export interface Pages<Item> {
  items: Item[];
  after: string | null;
  done: boolean;
  stale: boolean;
  error?: string;
}

/** Follows a list's cursors. Going back to a screen finds its pages as they were left. */
export function usePages<Data, Variables extends { after?: string | null }, Item>(
  operation: Operation<Data, Variables>,
  variables: NoInfer<Variables>,
  listOf: (data: Data) => Connection<Item> | undefined,
) {
  const [here] = useState(visit);
  const empty: Pages<Item> = { items: [], after: null, done: false, stale: false };
  const [pages, setPages] = useState((here.pages as Pages<Item> | undefined) ?? empty);
  const busy = useRef(false);
  here.pages = pages;

  async function extend(from: Pages<Item>) {
    if (busy.current) return;
    busy.current = true;
    setPages({ ...from, error: undefined });
    try {
      const { data, stale } = await query(operation, { ...variables, after: from.after });
      const list = listOf(data);
      const items = [...from.items, ...(list?.nodes ?? [])];
      setPages({ items, after: list?.pageInfo.endCursor ?? null, done: !list?.pageInfo.hasNextPage, stale: from.stale || stale });
    } catch (fault) {
      setPages({ ...from, error: (fault as Error).message });
    } finally {
      busy.current = false;
    }
  }
  return { ...pages, more: () => extend(pages), restart: () => extend(empty) };
}

export function useSubscription<Data, Variables>(operation: Operation<Data, Variables>, variables: Variables) {
  const [data, setData] = useState<Data>();
  useEffect(() => subscribe(operation, variables, setData), []);
  return data;
}

interface Payload {
  result: { userErrors: { message: string }[] };
}

// crypto.randomUUID is missing from a page on plain HTTP, such as the demo seen from a phone.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/**
 * Runs one mutation at a time, and gives its payload unless it failed or was refused. The idempotency key changes
 * only once the server has answered, so trying again after a lost answer has no second effect.
 */
export function useMutation() {
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({});
  const attempt = useRef({ key: newKey(), running: false }).current;

  async function run<Data extends Payload, Variables>(
    operation: Operation<Data, Variables>,
    variables: (idempotencyKey: string) => NoInfer<Variables>,
  ): Promise<Data["result"] | undefined> {
    if (attempt.running) return;
    attempt.running = true;
    setState({ busy: true });
    try {
      const { result } = await mutate(operation, variables(attempt.key));
      attempt.key = newKey();
      // After a refusal too: its cause is often a price or a stock that the screen does not show yet.
      await Promise.all([...shown].map((reload) => reload()));
      setState({ error: result.userErrors.map((refusal) => refusal.message).join(" ") });
      return result.userErrors.length === 0 ? result : undefined;
    } catch (fault) {
      setState({ error: (fault as Error).message });
      return undefined;
    } finally {
      attempt.running = false;
    }
  }
  return { ...state, run };
}
