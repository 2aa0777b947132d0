import type { CodegenConfig } from "@graphql-codegen/cli";

// Writes each operation's types and id to src/generated/graphql.ts, and the texts to a manifest beside it.
export default {
  schema: "../../schema.graphqls",
  documents: "src/operations.graphql",
  generates: {
    "src/generated/": {
      preset: "client",
      presetConfig: { fragmentMasking: false, persistedDocuments: { mode: "replaceDocumentWithHash" } },
      config: { scalars: { Time: "string", Decimal: "string" }, strictScalars: true, useTypeImports: true },
    },
  },
} satisfies CodegenConfig;
