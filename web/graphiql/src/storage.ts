import type { GraphiQLProps } from "graphiql";

const prefix = "larder:";

const ownKeys = () => Object.keys(localStorage).filter((key) => key.startsWith(prefix));

/** Local storage under a prefix: other projects' GraphiQLs also live on localhost:8080, and their tabs would replace ours. */
export const storage: GraphiQLProps["storage"] = {
  getItem: (key) => localStorage.getItem(prefix + key),
  setItem: (key, value) => localStorage.setItem(prefix + key, value),
  removeItem: (key) => localStorage.removeItem(prefix + key),
  clear: () => ownKeys().forEach((key) => localStorage.removeItem(key)),
  get length() {
    return ownKeys().length;
  },
};
