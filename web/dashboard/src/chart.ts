import uPlot from "uplot";
import { element, fill, find } from "./dom";
import { type Format, timeOfDay } from "./format";
import type { Figure } from "./state";

// The axis starts at the shortest span, in seconds, and grows to the longest.
const shortestSpan = 60;
const longestSpan = 300;
// A longer silence between two points is drawn as a gap.
const longestPause = 8;
const colours = 6;

export type Values = Record<string, Figure>;

export interface Options {
  format: Format;
  /** The axis reaches at least this high, so that noise near zero stays small. */
  leastTop: number;
  /** For figures so far apart that a spike would flatten the rest. */
  logarithmic?: boolean;
  /** Charts that share these give a name the same colour. */
  slots?: Slots;
}

/** Gives a colour to each of the names that matter most, which they keep for as long as they do. */
export class Slots {
  names: string[] = [];

  /** Takes names from the most important down. One that has a colour loses it only after falling well behind. */
  offer(ranked: string[]): void {
    for (const name of ranked.slice(0, colours)) {
      if (this.names.includes(name)) continue;
      const free = this.names.length < colours ? this.names.length : this.names.findIndex((old) => !ranked.slice(0, colours + 2).includes(old));
      if (free >= 0) this.names = Object.assign([...this.names], { [free]: name });
    }
  }
}

const style = (name: string) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

// A label that the right edge would cut is left out.
const timeLabel = (plot: uPlot, time: number) => (plot.valToPos(plot.scales.x?.max ?? time, "x") - plot.valToPos(time, "x") < 24 ? "" : timeOfDay(time * 1000));

function powersOfTen(lowest: number, highest: number): number[] {
  const first = Math.round(Math.log10(lowest));
  return Array.from({ length: Math.round(Math.log10(highest)) - first + 1 }, (_, i) => 10 ** (first + i));
}

/** A live line chart in a card. Its legend shows the newest values, or those under the pointer. */
export class Chart {
  private readonly points: { time: number; values: Values }[] = [];
  private readonly options: Options;
  private readonly slots: Slots;
  private readonly host: HTMLElement;
  private readonly legend: HTMLElement;
  private readonly sizer = new ResizeObserver(() => this.plot?.setSize(this.size()));
  private names: string[] = [];
  private plot?: uPlot;

  constructor(card: HTMLElement, options: Options) {
    this.options = options;
    this.slots = options.slots ?? new Slots();
    this.host = find(".plot", card);
    this.legend = find(".legend", card);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.plot?.redraw());
  }

  /** The values are in order of importance. */
  add(time: number, values: Values): void {
    const last = this.points.at(-1)?.time ?? time;
    if (time < last) this.points.length = 0; // The server's clock was set back.
    if (time - last > longestPause) this.points.push({ time: last + 1, values: {} });
    this.points.push({ time, values });
    this.points.splice(0, this.points.findIndex((point) => point.time >= time - longestSpan));

    this.slots.offer(Object.keys(values));
    if (!this.plot || this.names !== this.slots.names) {
      this.names = this.slots.names;
      this.plot?.destroy();
      this.plot = this.draw();
      // Observing anew measures once more, after the legends have taken their room.
      this.sizer.disconnect();
      this.sizer.observe(this.host);
    }
    this.plot.setData([this.points.map((point) => point.time), ...this.names.map((name) => this.points.map((point) => point.values[name] ?? null))]);
    this.label();
  }

  private size() {
    return { width: this.host.clientWidth, height: this.host.clientHeight };
  }

  private label(): void {
    const values = this.points.at(this.plot?.cursor.idx ?? -1)?.values;
    fill(this.legend, ...this.names.map((name, i) => element("li", `series-${i}`, name, element("b", "", this.options.format(values?.[name])))));
  }

  private draw(): uPlot {
    const { format, leastTop, logarithmic } = this.options;
    const axis: uPlot.Axis = { stroke: () => style("--muted"), font: `11px ${style("--sans")}`, ticks: { show: false } };
    const line = (i: number): uPlot.Series => ({
      stroke: () => style(`--series-${i}`),
      fill: this.names.length === 1 ? () => `color-mix(in srgb, ${style("--series-0")} 15%, transparent)` : undefined,
      width: 1.75,
      points: { show: false },
    });
    const settings: uPlot.Options = {
      ...this.size(),
      padding: [10, 4, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, sync: { key: "all" }, points: { size: 6 } },
      hooks: { setCursor: [() => this.label()] },
      scales: {
        x: {
          range: () => {
            const newest = this.points.at(-1)?.time ?? 0;
            return [Math.min(this.points[0]?.time ?? 0, newest - shortestSpan), newest];
          },
        },
        y: logarithmic
          ? { distr: 3, range: (_, lowest, highest) => uPlot.rangeLog(Math.min(lowest || leastTop, leastTop / 10), Math.max(highest, leastTop), 10, true) }
          : { range: (_, __, highest) => [0, highest > leastTop ? highest * 1.1 : leastTop] },
      },
      axes: [
        { ...axis, size: 24, space: 90, grid: { show: false }, values: (plot, times) => times.map((time) => timeLabel(plot, time)) },
        {
          ...axis,
          ...(logarithmic && { splits: (_, __, lowest, highest) => powersOfTen(lowest, highest), filter: (_, ticks) => ticks }),
          size: 54,
          space: 26,
          grid: { stroke: () => style("--line"), width: 1 },
          values: (_, ticks) => ticks.map(format),
        },
      ],
      series: [{}, ...this.names.map((_, i) => line(i))],
    };
    return new uPlot(settings, [[], ...this.names.map(() => [])], this.host);
  }
}
