/** Starts the editor's background worker for a language, from the files that the build puts beside the page. */
export function getWorker(_workerId: string, language: string): Worker {
  const name = language === "graphql" || language === "json" ? language : "editor";
  return new Worker(`/graphiql/${name}.worker.js`, { type: "module" });
}
