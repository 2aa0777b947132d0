import { Chart, type Options, Slots, type Values } from "./chart";
import { fill, find } from "./dom";
import { count, duration, percent } from "./format";
import type { Figure, Figures, State } from "./state";

interface Card extends Options {
  headline(figures: Figures): string;
  values(figures: Figures): Values;
}

const byName = <Item extends { name: string }>(items: Item[] | null, figure: (item: Item) => Figure): Values =>
  Object.fromEntries((items ?? []).map((item) => [item.name, figure(item)]));

const operations = new Slots();
// Primaries come first.
const dataNodes = (f: Figures) => (f.nodes ?? []).filter((node) => node.role !== "sentinel").sort((a, b) => a.role.localeCompare(b.role));
const total = (figures: Figure[]) => figures.reduce((sum, figure) => (figure === null ? sum : (sum ?? 0) + figure), null);

const cards: Record<string, Card> = {
  requests: {
    format: count,
    leastTop: 4,
    slots: operations,
    headline: (f) => count(f.traffic.rate),
    // An operation that has gone quiet is at zero, not unknown.
    values: (f) => {
      const busy = byName(f.operations, (operation) => operation.rate);
      operations.offer(Object.keys(busy));
      const quiet = f.traffic.rate === null ? [] : operations.names.filter((name) => !(name in busy));
      return { ...busy, ...Object.fromEntries(quiet.map((name) => [name, 0])) };
    },
  },
  latency: {
    format: duration,
    leastTop: 0.01,
    logarithmic: true,
    slots: operations,
    headline: (f) => duration(f.traffic.p99),
    values: (f) => byName(f.operations, (operation) => operation.p99),
  },
  hits: {
    format: percent,
    leastTop: 1,
    headline: () => "",
    values: ({ hitRates }) => ({ "kept answers": hitRates.answer, memory: hitRates.memory, Redis: hitRates.redis }),
  },
  database: {
    format: percent,
    leastTop: 0.01,
    headline: (f) => percent(f.databaseShare),
    values: (f) => ({ "of all reads": f.databaseShare }),
  },
  load: {
    format: count,
    leastTop: 20,
    headline: (f) => count(total(dataNodes(f).map((node) => node.commands))),
    values: (f) => byName(dataNodes(f), (node) => node.commands),
  },
  outbox: {
    format: duration,
    leastTop: 2,
    headline: (f) => duration(f.outboxLag),
    values: (f) => ({ "oldest change": f.outboxLag }),
  },
  broker: {
    format: count,
    leastTop: 20,
    headline: (f) => (f.brokerUp === null ? "no broker" : f.brokerUp ? count(f.brokerLag) : "down"),
    values: (f) => ({ "messages to commit": f.brokerLag }),
  },
};

const charts = Object.entries(cards).map(([id, card]) => ({ card, headline: find(`#${id} .headline`), chart: new Chart(find(`#${id}`), card) }));

export function showCharts({ at, figures }: State): void {
  for (const { card, headline, chart } of charts) {
    fill(headline, card.headline(figures));
    chart.add(Date.parse(at) / 1000, card.values(figures));
  }
}
