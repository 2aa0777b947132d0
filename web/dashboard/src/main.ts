import { showCharts } from "./charts";
import { fill, find } from "./dom";
import { timeOfDay } from "./format";
import type { State } from "./state";
import { showTables } from "./tables";
import { showLost, showVerdict } from "./verdict";

const interval = 1000;
// The server itself waits up to 3 s for services that are frozen.
const patience = 6000;

async function fetchState(): Promise<State | undefined> {
  try {
    const response = await fetch("dashboard/state", { signal: AbortSignal.timeout(patience) });
    return response.ok ? await response.json() : undefined;
  } catch {
    return undefined;
  }
}

fill(find("#server"), location.host);
for (let lastHeard: Date | undefined; ; ) {
  const pause = new Promise((resolve) => setTimeout(resolve, interval));
  const state = await fetchState();
  if (state) {
    lastHeard = new Date(state.at);
    fill(find("#updated"), timeOfDay(lastHeard));
    showVerdict(state.verdict);
    showCharts(state);
    showTables(state);
  } else {
    showLost(lastHeard);
  }
  await pause;
}
