import { statSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../input/input-error.ts";
import { loadSettings, SETTINGS_FILE } from "../settings/settings.ts";
import { findFiles } from "../traces/files/find-files.ts";
import { printable } from "./reporters/text.ts";
import { runTests, scenarioPaths, type TestFlags } from "./run-tests.ts";
import type { Summary } from "./summary.ts";

/** Polling sees an editor that saves by renaming, and a mounted folder, as well as anything else. */
const POLL_MS = 250;

/** When each file under the paths was last changed. */
function stampsOf(paths: Iterable<string>): Map<string, string> {
  const stamps = new Map<string, string>();
  for (const watched of paths) {
    try {
      for (const { path: file } of findFiles([watched])) {
        const { mtimeMs, size } = statSync(file);
        stamps.set(path.resolve(file), `${mtimeMs} ${size}`);
      }
    } catch {
      // A path that is missing has no stamp, and gets one when it appears.
    }
  }
  return stamps;
}

/** Runs the suite, and again whenever one of its files changes, until it is interrupted. */
export async function watchTests(
  paths: string[],
  flags: TestFlags,
  interrupt: AbortSignal,
): Promise<Summary> {
  const { config = SETTINGS_FILE, rules = [], watchPath = [], reporter = [], saveBaseline = [] } = flags;
  // One that is misspelt would never set a run off.
  findFiles(watchPath);
  const watched = new Set([config, rules, paths, watchPath].flat());
  const written = [reporter.flatMap((spec) => spec.split(/=(.*)/s)[1] ?? []), saveBaseline].flat();
  const isOurs = (file: string): boolean =>
    file.includes("__pycache__") || written.some((output) => path.resolve(output) === file);
  let last: Summary | InputError;
  do {
    const stamps = stampsOf(watched);
    const watch = (file: string): void => {
      if (watched.has(file)) return;
      watched.add(file);
      for (const [each, stamp] of stampsOf([file])) if (!stamps.has(each)) stamps.set(each, stamp);
    };
    try {
      const settings = loadSettings(flags.config);
      if (settings.rules) watch(settings.resolvePath(settings.rules));
      scenarioPaths(paths, settings).forEach(watch);
      last = await runTests(paths, flags, interrupt, watch);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      for (const { place } of error.problems) if (place) watch(place.file);
      console.error((last = error).message);
    }
    if (!interrupt.aborted) console.error("\nWatching for changes. Ctrl-C ends it.");
    while (!interrupt.aborted) {
      await sleep(POLL_MS);
      const now = stampsOf(watched);
      const changed = [...now.keys(), ...stamps.keys()].find(
        (file) => now.get(file) !== stamps.get(file) && !isOurs(file),
      );
      if (changed === undefined) continue;
      console.error(`${printable(path.relative(".", changed))} changed.\n`);
      break;
    }
  } while (!interrupt.aborted);
  if (last instanceof InputError) throw last;
  return last;
}
