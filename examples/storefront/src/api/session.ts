const storageKey = "larder-token";

export const token = () => localStorage.getItem(storageKey);

export function setToken(next: string | null): void {
  if (next) localStorage.setItem(storageKey, next);
  else localStorage.removeItem(storageKey);
  // The browser tells only the other tabs.
  dispatchEvent(new Event("storage"));
}
