// Stands in for an agent: it only makes the spans of these tool calls.
const {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} = require("@opentelemetry/sdk-trace-base");
const { ROOT_CONTEXT, trace } = require("@opentelemetry/api");

exports.spansOfCalls = async (...tools) => {
  const exporter = new InMemorySpanExporter();
  const provider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const tracer = provider.getTracer("agent");
  const top = tracer.startSpan("agent");
  for (const tool of tools) {
    const attributes = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool };
    tracer.startSpan(tool, { attributes }, trace.setSpan(ROOT_CONTEXT, top)).end();
  }
  top.end();
  await provider.forceFlush();
  return exporter.getFinishedSpans();
};
