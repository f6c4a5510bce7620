import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export async function millisecondsFor(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Mean milliseconds for each contestant, in the median round. They take turns, so noise hits all alike. */
export async function race(contestants, { rounds = 9, repeats = 100 } = {}) {
  const samples = Object.fromEntries(Object.keys(contestants).map((name) => [name, []]));
  // The first two rounds warm up.
  for (let round = -2; round < rounds; round++) {
    for (const [name, work] of Object.entries(contestants)) {
      const total = await millisecondsFor(async () => {
        for (let turn = 0; turn < repeats; turn++) await work();
      });
      if (round >= 0) samples[name].push(total / repeats);
    }
  }
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values)]));
}

/** Beside the project, because a temporary folder may be in memory, where a sync costs nothing. */
export function scratchFolder() {
  const folder = mkdtempSync(fileURLToPath(new URL("scratch-", import.meta.url)));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  process.once("SIGINT", () => process.exit(130));
  return folder;
}

export function megabytesIn(folder) {
  return readdirSync(folder).reduce((sum, name) => sum + statSync(path.join(folder, name)).size, 0) / 1e6;
}

export const ms = (value) => `${value.toPrecision(3)} ms`;
export const times = (ratio) => `${ratio.toFixed(ratio < 10 ? 2 : 0)}×`;
export const count = (number) => number.toLocaleString("en-US");
