import { readdir, readFile } from "node:fs/promises";
import path from "node:path";

interface Manifest {
  name: string;
  version: string;
  license?: string;
  author?: string | { name: string };
}

const packageDirectory = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const licenseFile = /^(licen[sc]e|copying|notice|third-?party-?notices)/i;

/** Gathers the licence and notice files of every package that the bundler read from. */
export async function licenseTexts(preface: string, root: string, inputs: string[]): Promise<string> {
  const directories = new Set(inputs.flatMap((input) => packageDirectory.exec(input)?.[0] ?? []));
  const sections = await Promise.all([...directories].sort().map((directory) => section(path.join(root, directory))));
  // Git may rewrite line endings, which would make a current bundle look stale.
  return [preface, ...sections].join(`\n${"=".repeat(80)}\n`).replaceAll("\r\n", "\n");
}

async function section(directory: string): Promise<string> {
  const read = (name: string) => readFile(path.join(directory, name), "utf8");
  const manifest: Manifest = JSON.parse(await read("package.json"));
  const texts = await Promise.all((await readdir(directory)).filter((name) => licenseFile.test(name)).sort().map(read));

  if (texts.length === 0) {
    if (!manifest.license) throw new Error(`${manifest.name} states no licence, so it cannot be bundled.`);
    const author = typeof manifest.author === "object" ? manifest.author.name : manifest.author;
    texts.push(`${author ? `By ${author}. ` : ""}The package names its licence but includes no text of it.`);
  }
  const heading = `${manifest.name} ${manifest.version} (${manifest.license ?? "see below"})`;
  return `${[heading, ...texts.map((text) => text.trim())].join("\n\n")}\n`;
}
