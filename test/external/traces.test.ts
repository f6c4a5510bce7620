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

describe("what the recordings hold", () => {
  const starts = (text: string) => expect.stringMatching(new RegExp(`^${text}`));

  test.each<[string, object]>([
    [
      "adk-kagent-helm.jaeger.json",
      { userMessages: [starts("list all")], toolCalls: [{ args: {}, result: starts("NAME") }], gaps: [] },
    ],
    ["anyagent-google.otlp.json", { gaps: [{ missing: "spans" }] }],
    [
      "crewai-weather.otlp.jsonl",
      {
        toolCalls: [{ args: { days: 3 }, result: { status: "success" } }, { args: { days: 3 } }],
        gaps: [{ missing: "models" }],
      },
    ],
    ["crewai-images.otlp.jsonl", { toolCalls: Array(3).fill({ result: expect.stringMatching(/\.png$/) }) }],
    [
      "genai-openai-agents-handoff.otlp.json",
      {
        toolCalls: [{ args: { a: 42, b: 7 }, result: 294 }],
        reply: starts("The product"),
        gaps: [{ onlyIfNamed: true }],
      },
    ],
    [
      "openinference-beeai.otlp.json",
      { toolCalls: [{ tool: "Wikipedia" }, { tool: "OpenMeteoTool", args: { country: "Spain" } }] },
    ],
    ["openinference-claude-sdk-adot.otlp.json", { modelCalls: null, inputTokens: 32_312, gaps: [] }],
    [
      "openinference-llm-spans-only.otlp.json",
      { toolCalls: [], gaps: [{ missing: "tools" }, { tools: ["final_answer"] }] },
    ],
    [
      "openinference-openai-agents-handoff.otlp.json",
      { toolCalls: [{ tool: "multiply_numbers", ok: true }], gaps: [{ onlyIfNamed: true }] },
    ],
    [
      "openinference-smolagents-litellm.otlp.json",
      {
        userMessages: [starts("What is")],
        toolCalls: [{ args: { query: starts("population") } }, { args: { answer: starts("The") } }],
      },
    ],
    [
      "openllmetry-langgraph-fallback.otlp.json",
      {
        toolCalls: [{ args: { location: "Spain" }, result: null }, { result: expect.any(Array) }],
        conversationId: "thread556",
      },
    ],
    [
      "strands-qa-collector.otlp.jsonl",
      {
        userMessages: [starts("What are")],
        toolCalls: Array(2).fill({ result: expect.any(Array) }),
        reply: starts("Based on"),
      },
    ],
  ])("%s", async (file, expected) => expect((await runsIn(file))[0]).toMatchObject(expected));

  test("the τ-bench conversations are read from their folder, with every call answered", async () => {
    const runs = await runsIn("../runs");
    expect(runs).toHaveLength(691);
    expect(
      runs.filter(({ gaps, toolCalls }) => gaps.length > 0 || toolCalls.some(({ done }: any) => !done)),
    ).toEqual([]);
  });
});
