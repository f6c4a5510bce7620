import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { expect, test } from "vitest";
import { runFromSpans } from "../../src/adapters/assertions/index.ts";
import { createWarden } from "../../src/index.ts";
import { project } from "../support/cli.ts";

test("a refused call is not run in the agent's trace, and hides no call that did run in its span", async () => {
  const exporter = new InMemorySpanExporter();
  const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  provider.register();
  const inSpan = (name: string, attributes: object, work: () => Promise<unknown>) =>
    provider
      .getTracer("test")
      .startActiveSpan(name, { attributes: { ...attributes } }, (span) => work().finally(() => span.end()));
  const inTool = (tool: string, work: () => Promise<unknown>) =>
    inSpan(tool, { "gen_ai.tool.name": tool }, work);

  const warden = await createWarden({ data: project(), rules: { rules: [{ require: "!has(args.bad)" }] } });
  const run = await warden.startRun();
  const refused = (tool: string) =>
    expect(run.call(tool, { bad: true }, () => {})).rejects.toThrow("did not run");
  await inSpan("agent", {}, async () => {
    await inTool("refused", () => refused("refused"));
    await inTool("outer", () => run.call("outer", {}, () => refused("inner")));
    await inTool("twice", () => run.call("twice", {}, () => {}).then(() => refused("twice")));
  });
  await warden.close();
  expect(runFromSpans(exporter.getFinishedSpans()).toolCalls.map(({ tool }) => tool)).toEqual([
    "outer",
    "twice",
  ]);
});
