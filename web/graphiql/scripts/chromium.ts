// The dashboard's check uses this too, with its own Playwright, so only types are imported from there.
import { existsSync } from "node:fs";
import path from "node:path";
import type { Browser, BrowserType, Page } from "playwright-core";

const names = ["chromium", "chromium-browser", "google-chrome"];

/** Starts the Chromium on PATH, headless, so that Playwright has no browser to download. */
export function launchChromium(chromium: BrowserType): Promise<Browser> {
  const directories = (process.env.PATH ?? "").split(path.delimiter);
  const executablePath = names
    .flatMap((name) => directories.map((directory) => path.resolve(directory, name)))
    .find((candidate) => existsSync(candidate));
  if (!executablePath) throw new Error(`None of ${names.join(", ")} is on PATH.`);

  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Notes each error in the page, and each request to another origin. */
export function watchForProblems(page: Page, origin: string, problems: string[]): void {
  page.on("pageerror", (error) => problems.push(`Uncaught error: ${error.message}`));
  page.on("console", (message) => {
    if (message.type() === "error") problems.push(`Console error: ${message.text()} (${message.location().url})`);
  });
  page.context().on("request", (request) => {
    const url = new URL(request.url());
    if (url.protocol !== "data:" && url.origin !== origin) problems.push(`Request to another origin: ${url}`);
  });
}
