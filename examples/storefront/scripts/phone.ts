import { execSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import axe from "axe-core";
import { chromium } from "playwright-core";

const viewport = { width: 390, height: 800 };

/** Opens a phone-sized page in the Chromium on PATH, and notes whatever goes wrong in it. */
export async function openPhone(origin: string, screenshots: string | undefined) {
  const executablePath = execSync("command -v chromium || command -v chromium-browser || command -v google-chrome").toString().trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  const page = await browser.newPage({ baseURL: origin, viewport, locale: "en-GB", deviceScaleFactor: screenshots ? 2 : 1 });
  page.setDefaultTimeout(60_000);

  const problems: string[] = [];
  page.on("pageerror", (error) => problems.push(`Uncaught error: ${error.message}`));
  page.on("console", (message) => message.type() === "error" && problems.push(`Console error: ${message.text()} (${message.location().url})`));
  page.on("request", (request) => new URL(request.url()).origin !== origin && problems.push(`Request to another origin: ${request.url()}`));

  return {
    page,
    problems,

    /** Checks the screen's width and accessibility, and saves its picture. */
    async inspect(name: string) {
      if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
      const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ preload: false, resultTypes: ['violations'] })");
      for (const { help, nodes } of violations) problems.push(`${name}: ${help}: ${nodes[0]?.html}`);
      if ((await page.evaluate(() => document.documentElement.scrollWidth)) > viewport.width) problems.push(`${name} scrolls sideways`);
      if (screenshots) await page.screenshot({ path: `${screenshots}/${name}.png` });
    },

    /** Lets the next operation reach the server, and changes its answer on the way back. */
    spoil: (method: "GET" | "POST", change: (body: string) => string) =>
      page.route(
        (url) => url.pathname === "/graphql" && (url.search === "") === (method === "POST"),
        async (route) => route.fulfill({ body: change(await (await route.fetch()).text()) }),
        { times: 1 },
      ),

    /** Sets saved pictures side by side, as in the README. */
    async compose(name: string, parts: string[]) {
      if (!screenshots) return;
      const pictures = await Promise.all(parts.map((part) => readFile(`${screenshots}/${part}.png`, "base64")));
      const sheet = await browser.newPage({ viewport: { width: 1800, height: 900 } });
      await sheet.setContent(`
        <style>
          body { display: flex; align-items: center; justify-content: space-evenly; height: 100vh; margin: 0; background: #efe6d8 }
          img { width: ${viewport.width}px; border: 7px solid #2a211b; border-radius: 36px }
        </style>
        ${pictures.map((picture) => `<img src="data:image/png;base64,${picture}">`).join("")}`);
      await sheet.screenshot({ path: `${screenshots}/${name}.png` });
    },

    [Symbol.asyncDispose]: () => browser.close(),
  };
}
