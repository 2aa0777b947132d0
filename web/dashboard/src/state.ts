// What /dashboard/state answers. internal/dashboard says what each figure means.

/** Null is unknown, such as a hit rate with no reads. */
export type Figure = number | null;
export type Level = "healthy" | "degraded" | "failing";

export interface State {
  at: string;
  verdict: Verdict;
  figures: Figures;
  cache: Report;
}

export interface Verdict {
  level: Level;
  reasons: { level: Level; fact: string; advice: string }[] | null;
}

export interface Figures {
  traffic: Traffic;
  operations: Traffic[] | null;
  hitRates: Record<"answer" | "memory" | "redis", Figure>;
  databaseShare: Figure;
  loadedKeys: Figure;
  statements: Figure;
  memoryBytes: Figure;
  memoryBudgetBytes: Figure;
  sweepAge: Figure;
  redisServing: boolean;
  nodes: RedisNode[] | null;
  databaseUp: boolean;
  outboxRows: Figure;
  outboxLag: Figure;
  brokerUp: Figure;
  brokerLag: Figure;
}

export interface Traffic {
  name: string;
  rate: Figure;
  p50: Figure;
  p99: Figure;
  failed: Figure;
  stale: Figure;
}

export interface RedisNode {
  name: string;
  up: boolean;
  role: string;
  product: string;
  version: string;
  policy: string;
  keys: Figure;
  memoryBytes: Figure;
  maxMemoryBytes: Figure;
  commands: Figure;
  cpu: Figure;
  evictions: Figure;
}

export interface Report {
  failingShards: number;
  stale: boolean;
  filters: string[] | null;
  building: string[] | null;
  hottest: KeyFigure[] | null;
  largest: KeyFigure[] | null;
  audited: number;
  repaired: number;
}

export interface KeyFigure {
  key: string;
  figure: number;
}
