// What the agents share: tracing, the guard and a command line. The user's text is on standard input.
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { context, propagation, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { createWarden, type GuardedRun } from "spanwarden";

// LangSmith would otherwise get the traces of anyone who has it switched on.
for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"])
  delete process.env[name];

const provider = new NodeTracerProvider({
  spanProcessors: process.env.OTEL_EXPORTER_OTLP_ENDPOINT
    ? [new BatchSpanProcessor(new OTLPTraceExporter())]
    : [],
});
provider.register();

/** `--guard URL` asks that guard, with the token in SPANWARDEN_AGENT_TOKEN. */
export async function main(agent: (input: string, run?: GuardedRun) => Promise<string | undefined>) {
  const { guard } = parseArgs({ options: { guard: { type: "string" } } }).values;
  const input = (await text(process.stdin)).trim();
  const warden = guard ? await createWarden({ url: guard }) : undefined;
  const caller = propagation.extract(context.active(), { traceparent: process.env.TRACEPARENT });

  await trace.getTracer("support").startActiveSpan("support", {}, caller, async (span) => {
    const run = await warden?.startRun({ agent: "support", title: input });
    console.log(await agent(input, run));
    await run?.finish();
    span.end();
  });
  await warden?.close();
  await provider.shutdown();
}
