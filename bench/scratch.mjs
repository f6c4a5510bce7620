// Importing this keeps a benchmark away from the user's own store, collector, SigNoz and models.
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import path from "node:path";

/** Beside the project, because a temporary folder may be in memory, where a sync costs nothing. */
const root = mkdtempSync(path.join(import.meta.dirname, "scratch-"));
const cleanUps = [() => rmSync(root, { recursive: true, force: true, maxRetries: 5 })];
process.on("exit", () => cleanUps.reduceRight((_, cleanUp) => cleanUp(), undefined));
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

for (const name of Object.keys(process.env)) {
  if (/^(?:SPANWARDEN|OTEL|SIGNOZ|LANGSMITH|LANGCHAIN|GITHUB)_|_API_KEY$/.test(name))
    delete process.env[name];
}
process.env.XDG_CONFIG_HOME = root;

/** A new, empty folder, which is deleted when the process ends. */
export function folder() {
  return mkdtempSync(root + path.sep);
}

export function atExit(cleanUp) {
  cleanUps.push(cleanUp);
}

export function megabytesIn(place) {
  return readdirSync(place).reduce((sum, name) => sum + statSync(path.join(place, name)).size, 0) / 1e6;
}
