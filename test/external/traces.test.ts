import { readFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { SHARED_DATA, spanwarden } from "../support/cli.ts";

const TRACES = path.join(SHARED_DATA, "traces");
const labels: Record<string, any> = JSON.parse(readFileSync(path.join(TRACES, "expected.json"), "utf8"));

const inspect = (file: string) => spanwarden(["inspect", path.resolve(TRACES, file), "--reporter", "json"]);
const runsIn = async (file: string) => JSON.parse((await inspect(file)).stdout).runs as any[];

/** Tools that share a start time may come in any order. */
function untied(tools: string[], groups: number[][] = []) {
  const sorted = [...tools];
  for (const group of groups) {
    const names = group.map((position) => tools[position]).sort();
    group.forEach((position, index) => (sorted[position] = names[index]));
  }
  return sorted;
}

describe("recorded traces match their model-labelled answers", () => {
  test.each(Object.keys(labels))("%s", async (file) => {
    const { traces } = labels[file];
    const { code, stdout, stderr } = await inspect(file);
    if (traces.length === 0) {
      expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
      expect(stderr).toContain("holds no trace: it has logs or metrics, but no spans");
      return;
    }
    const { runs } = JSON.parse(stdout);
    expect(runs).toHaveLength(traces.length);
    for (const { tiedTools, ...label } of traces) {
      const run = runs.find(({ id }: any) => id === label.traceId);
      expect({
        ...run,
        traceId: run.id,
        llmCalls: run.modelCalls,
        tools: untied(
          run.toolCalls.map(({ tool }: any) => tool),
          tiedTools,
        ),
        toolErrors: run.toolCalls.filter(({ ok }: any) => !ok).length,
      }).toMatchObject({ ...label, ...(label.tools && { tools: untied(label.tools, tiedTools) }) });
    }
  });
});
