import type { Run } from "../../run/run.ts";
import { readRuns } from "../../traces/read-runs.ts";

export interface RecordingFlags {
  where?: string[];
  conversations?: string | true;
}

/** The runs in these files: each trace, or with `--conversations` each conversation. */
export async function recordedRuns(
  files: readonly string[],
  { conversations }: RecordingFlags,
): Promise<AsyncIterable<Run>> {
  if (conversations === undefined) return readRuns(files);
  return (await import("../conversation/join-traces.ts")).joinTraces(readRuns(files), conversations);
}
