// A token travels in the fragment because browsers never send that part to a server or its logs.
function tokenInAddress(): string | null {
  return new URLSearchParams(location.hash.slice(1)).get("token");
}

/** Turns `#token=XYZ` into text for the headers editor, and takes it out of the address bar. */
export function takeTokenHeaders(): string | undefined {
  const token = tokenInAddress();
  if (token === null) return undefined;
  history.replaceState(null, "", location.pathname + location.search);
  return token ? `{"Authorization": ${JSON.stringify(`Bearer ${token}`)}}` : undefined;
}

/** Pasting a link over an open page changes only the fragment, which by itself loads nothing. */
export function reloadOnNewToken(): void {
  addEventListener("hashchange", () => {
    if (tokenInAddress() !== null) location.reload();
  });
}
