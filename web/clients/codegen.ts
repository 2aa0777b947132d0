import type { CodegenConfig } from "@graphql-codegen/cli";

export default {
  schema: "../../schema.graphqls",
  documents: "operations/*.graphql",
  generates: {
    "generated/codegen/": {
      preset: "client",
      presetConfig: { persistedDocuments: true, fragmentMasking: false },
      config: { scalars: { Time: "string", Decimal: "string" }, useTypeImports: true },
    },
  },
} satisfies CodegenConfig;
