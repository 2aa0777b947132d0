import type { Figure } from "./state";

export type Format = (figure: Figure | undefined) => string;

const format =
  (known: (value: number) => string): Format =>
  (figure) =>
    figure == null ? "–" : known(figure);

const brief = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;
const tenths = new Intl.NumberFormat("en", { maximumFractionDigits: 1 }).format;
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

export const count = format((value) => (value < 10 ? tenths(value) : value < 100_000 ? whole(value) : compact(value)));

/** A share that is nearly all, or nearly none, is never rounded to that. */
export const percent = format((share) => {
  if (share > 0 && share < 0.0001) return "<0.01%";
  if (share < 0.01) return `${Number((100 * share).toFixed(2))}%`;
  return `${tenths(share < 1 ? Math.min(99.9, 100 * share) : 100 * share)}%`;
});

export const duration = format((seconds) => {
  if (seconds === 0) return "0 s";
  if (seconds < 0.000_999_5) return `${whole(seconds * 1e6)} µs`;
  if (seconds < 1) return `${brief(seconds * 1000)} ms`;
  if (seconds < 120) return `${brief(seconds)} s`;
  return seconds < 7200 ? `${whole(seconds / 60)} min` : `${tenths(seconds / 3600)} h`;
});

export const bytes = format((value) => {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${brief(value / 1024 ** power)} ${units[power]}`;
});

export const timeOfDay = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" }).format;
