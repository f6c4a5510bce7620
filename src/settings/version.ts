import { createRequire } from "node:module";

export const { version: VERSION } = createRequire(import.meta.url)("spanwarden/package.json") as {
  version: string;
};
