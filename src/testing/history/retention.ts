import { readdirSync, rmSync, statSync } from "node:fs";
import path from "node:path";
import { INDEX_FILE, RESULTS_FILE, SILENCE_MS, SUITE_ID } from "./format.ts";

const MOST_SUITES = 100;
const MOST_BYTES = 500 * 1024 * 1024;
/** The suite that is starting, and the one before it, whatever its size. */
const ALWAYS_KEPT = 2;

/** Deletes the oldest suites beyond the limits, but none that may still be running. */
export function pruneSuites(suites: string): void {
  const newestFirst = readdirSync(suites)
    .filter((name) => SUITE_ID.test(name))
    .sort()
    .reverse();
  let bytes = 0;
  for (const [position, id] of newestFirst.entries()) {
    const folder = path.join(suites, id);
    try {
      const [index, results] = [INDEX_FILE, RESULTS_FILE].map((name) =>
        statSync(path.join(folder, name), { throwIfNoEntry: false }),
      );
      bytes += (index?.size ?? 0) + (results?.size ?? 0);
      const surplus = position >= MOST_SUITES || (position >= ALWAYS_KEPT && bytes > MOST_BYTES);
      if (surplus && Date.now() - (index?.mtimeMs ?? 0) > SILENCE_MS)
        rmSync(folder, { recursive: true, force: true });
    } catch {
      // Another user's suite is theirs to delete.
    }
  }
}
