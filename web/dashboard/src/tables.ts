import { type Child, element, fill, find, meter } from "./dom";
import { bytes, count, duration, type Format, percent } from "./format";
import type { Figure, KeyFigure, Level, RedisNode, State, Traffic } from "./state";

const shownKeys = 10;

const row = (...cells: Child[]) => element("tr", "", ...cells.map((cell) => element("td", "", cell)));
const badge = (level: Level | "plain", text: string) => element("span", `badge ${level}`, text);
const flagged = (level: Level, share: Figure) => (share ? element("b", level, percent(share)) : percent(share));

function gauge(used: Figure, limit: Figure): Child {
  if (used === null || !limit) return used === null ? bytes(used) : `${bytes(used)}, no limit`;
  return element("span", "gauge", `${bytes(used)} of ${bytes(limit)}`, meter(used / limit));
}

function operation(t: Traffic): HTMLElement {
  return row(t.name, count(t.rate), duration(t.p50), duration(t.p99), flagged("degraded", t.stale), flagged("failing", t.failed));
}

function node(n: RedisNode): HTMLElement {
  const name = element("span", "", n.name);
  name.title = [n.version && `${n.product} ${n.version}`, n.policy].filter(Boolean).join(", ");
  const role = n.up ? badge(n.role === "primary" ? "healthy" : "plain", n.role) : badge("failing", "down");
  return row(name, role, count(n.keys), gauge(n.memoryBytes, n.maxMemoryBytes), count(n.commands), percent(n.cpu), count(n.evictions));
}

function ranking(keys: KeyFigure[] | null, format: Format): HTMLElement[] {
  const most = keys?.[0]?.figure || 1;
  return (keys ?? []).slice(0, shownKeys).map(({ key, figure }) => {
    const name = element("code", "", key);
    name.title = key;
    return row(name, meter(figure / most), format(figure));
  });
}

function safeguards({ figures: f, cache }: State): HTMLElement[] {
  const filters = [...(cache.filters ?? []), ...(cache.building ?? []).map((table) => `${table} (building)`)];
  const open = `open for ${cache.failingShards} ${cache.failingShards > 1 ? "shards" : "shard"}`;
  const swept = f.sweepAge === null ? "none yet" : `${f.sweepAge < 1 ? "under 1 s" : duration(f.sweepAge)} ago`;
  return [
    row("Breaker", cache.failingShards ? badge("degraded", open) : badge("healthy", "closed")),
    row("Bloom filters", filters.length > 0 ? badge("degraded", filters.join(", ")) : badge("plain", "none needed")),
    row("Last sweep", badge(cache.stale ? "failing" : "healthy", swept)),
    row("Database", f.databaseUp ? badge("healthy", "up") : badge("failing", "down")),
    row("Keys loaded a second", count(f.loadedKeys)),
    row("Statements a second", count(f.statements)),
    row("Changes in the outbox", count(f.outboxRows)),
    row("Values audited", count(cache.audited)),
    row("Found wrong and repaired", cache.repaired ? badge("degraded", count(cache.repaired)) : "0"),
    row("Cache memory", gauge(f.memoryBytes, f.memoryBudgetBytes)),
  ];
}

export function showTables(state: State): void {
  fill(find("#operations tbody"), ...(state.figures.operations ?? []).map(operation));
  fill(find("#nodes tbody"), ...(state.figures.nodes ?? []).map(node));
  fill(find("#hottest tbody"), ...ranking(state.cache.hottest, count));
  fill(find("#largest tbody"), ...ranking(state.cache.largest, bytes));
  fill(find("#safeguards tbody"), ...safeguards(state));
}
