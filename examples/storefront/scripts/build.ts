// Bundles the app, its manifest and its licences into the folder that the binary embeds.
// The same sources and lock file give the same bytes.
import { copyFile, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";
import packageJson from "../package.json" with { type: "json" };

const dist = "../../internal/demo/storefront";

await rm(dist, { recursive: true, force: true });
await build({
  entryPoints: ["src/index.html", "src/icon.svg", "src/main.tsx", "src/style.css"],
  outdir: dist,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  loader: { ".html": "copy", ".svg": "copy" },
  banner: { js: "/* Licences: licenses.txt */" },
});
await copyFile("src/generated/persisted-documents.json", `${dist}/persisted-documents.json`);

const licenses = Object.entries(packageJson.dependencies).map(
  async ([name, version]) => `${name} ${version}\n\n${await readFile(`node_modules/${name}/LICENSE`, "utf8")}`,
);
await writeFile(`${dist}/licenses.txt`, (await Promise.all(licenses)).join("\n"));
