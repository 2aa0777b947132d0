// Addresses live in the fragment, so that any static host can serve the app.

/** What one entry of the browser's history remembers. */
interface Visit {
  id: number;
  scroll: number;
  pages?: unknown;
}

const visits = new Map<number, Visit>();

export function visit(): Visit {
  if (!visits.has(history.state)) {
    const id = Math.random();
    history.replaceState(id, "");
    visits.set(id, { id, scroll: 0 });
  }
  return visits.get(history.state)!;
}

/** One account's lists must not be shown to the next. */
export const forgetVisits = () => visits.clear();

export const link = (screen: string, params: Record<string, string> = {}) =>
  `#/${screen}?${new URLSearchParams(params)}`.replace(/\?$/, "");

export function currentAddress(): { screen: string; params: Partial<Record<string, string>> } {
  const [screen = "", search] = location.hash.slice("#/".length).split("?");
  return { screen, params: Object.fromEntries(new URLSearchParams(search)) };
}
