// Bundles the page into internal/dashboard/dist. The same sources and lock file give the same bytes.
import { rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";
import { licenseTexts } from "../../graphiql/scripts/licenses.ts";

const dist = "../../internal/dashboard/dist";

await rm(dist, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["src/index.html", "src/icon.svg", "src/main.ts", "src/style.css"],
  outdir: dist,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  loader: { ".html": "copy", ".svg": "copy" },
  banner: { js: "/* Licences: licenses.txt */" },
  metafile: true,
});
await writeFile(`${dist}/licenses.txt`, await licenseTexts("Larder's dashboard bundles the packages below.\n", ".", Object.keys(metafile.inputs)));
