// Loading, empty, failed and stale look the same on every screen.
import type { ComponentChild, ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Loading, Pages } from "../api/hooks";
import { Icon, type IconName } from "./icon";
import { Title } from "./parts";

const Spinner = () => <div class="spinner" role="status" aria-label="Loading" />;

export const Problem = ({ error, children }: { error?: string; children?: ComponentChildren }) =>
  error ? <div class="notice bad" role="alert"><p>{error}</p>{children}</div> : null;

const Stale = ({ refresh }: { refresh: () => void }) => (
  <div class="notice" role="status">
    <p>This may be out of date.</p>
    <button onClick={refresh}>Refresh</button>
  </div>
);

export const Empty = ({ icon, children }: { icon: IconName; children: ComponentChildren }) => (
  <div class="empty"><Icon name={icon} />{children}</div>
);

export const Missing = ({ what }: { what: string }) => (
  <Empty icon="bowl">
    <Title>Not found</Title>
    <p>There is no such {what}. It may have been removed.</p>
  </Empty>
);

/** Shows a query's data. When asking again fails, the old data stays, beneath the error. */
export function Loaded<Data>({ from, children }: { from: Loading<Data>; children: (data: Data) => ComponentChild }) {
  return (
    <>
      <Problem error={from.error}><button onClick={from.reload}>Try again</button></Problem>
      {from.stale && <Stale refresh={from.reload} />}
      {from.data ? children(from.data) : !from.error && <Spinner />}
    </>
  );
}

interface EndlessProps<Item> {
  from: Pages<Item> & { more: () => void; restart: () => void };
  class: string;
  empty: ComponentChild;
  children: (item: Item) => ComponentChild;
}

/** A list that asks for its next page as its end comes near. */
export function Endless<Item extends { id: string }>({ from, empty, children, ...list }: EndlessProps<Item>) {
  const end = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (from.done || from.error) return;
    const observer = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && from.more(), { rootMargin: "400px" });
    observer.observe(end.current!);
    return () => observer.disconnect();
  }, [from.after, from.done, from.error]);

  return (
    <>
      {from.stale && <Stale refresh={from.restart} />}
      <ul {...list}>{from.items.map((item) => <li key={item.id}>{children(item)}</li>)}</ul>
      <Problem error={from.error}>
        <button onClick={from.more}>Try again</button>
        {/* A ranked feed's cursor expires, and then only a new start helps. */}
        {from.after && <button onClick={from.restart}>Start over</button>}
      </Problem>
      <div ref={end}>
        {!from.done && !from.error && <Spinner />}
        {from.done && (from.items.length === 0 ? empty : <p class="end">That’s everything.</p>)}
      </div>
    </>
  );
}
