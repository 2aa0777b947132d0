// Bundles the page into internal/graphiql/dist. The same sources and lock file give the same bytes.
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { build, type Plugin } from "esbuild";
// Node's own zlib compresses differently from one version and processor to the next.
import { gzipSync } from "fflate";
import { licenseTexts } from "./licenses.ts";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = path.join(root, "../../internal/graphiql/dist");

// GraphiQL inlines two text fonts without their licences. The system's fonts do as well, and weigh nothing.
const dropTextFonts: Plugin = {
  name: "drop-text-fonts",
  setup(bundler) {
    bundler.onLoad({ filter: /graphiql[\\/]dist[\\/]style\.css$/ }, async (file) => ({
      contents: (await readFile(file.path, "utf8")).replace(/@font-face\s*{\s*font-family:\s*(Roboto|Fira Code);[^}]*}/g, ""),
      loader: "css",
    }));
  },
};

const { outputFiles, metafile } = await build({
  absWorkingDir: root,
  entryPoints: [
    { out: "index", in: "src/index.html" },
    { out: "main", in: "src/main.tsx" },
    { out: "editor.worker", in: "monaco-editor/editor/editor.worker.js" },
    { out: "json.worker", in: "monaco-editor/languages/features/json/json.worker.js" },
    { out: "graphql.worker", in: "monaco-graphql/esm/graphql.worker.js" },
  ],
  outdir: dist,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  define: { "process.env.NODE_ENV": '"production"' },
  loader: { ".html": "copy", ".ttf": "dataurl" },
  plugins: [dropTextFonts],
  metafile: true,
  write: false,
});
const preface = `Larder's GraphiQL page bundles the packages below.
The editor's icon font is Codicons, by Microsoft, under CC BY 4.0.
`;
const licenses = await licenseTexts(preface, root, Object.keys(metafile.inputs));

await rm(dist, { recursive: true, force: true });
await mkdir(dist, { recursive: true });
await writeFile(path.join(dist, "licenses.txt"), licenses);
for (const file of outputFiles) {
  const gzipped = gzipSync(file.contents, { level: 9, mtime: 0 });
  await writeFile(`${file.path}.gz`, gzipped);
  console.log(`${path.basename(file.path)}: ${file.contents.length} bytes, ${gzipped.length} gzipped`);
}
