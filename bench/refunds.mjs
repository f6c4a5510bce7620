// The work that the benchmarks of `test` share: the refund scenario, and a scripted agent on the real OpenTelemetry SDK.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import path from "node:path";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { serveAgent } from "../test/testing/scripted-agent.mjs";
import { CLI, measureNode } from "./measure-command.mjs";

/** The agent does what its input lists. Without the 2 ms between the tools, promptfoo cannot order them. */
export const GOOD = "model lookup_order sleep:2 model issue_refund model";
export const BAD = "model issue_refund sleep:2 model lookup_order model";

export function writeSuite(cwd, count, inputAt = () => GOOD) {
  const scenario = (_, index) => `- scenario: refund ${index}
  input: ${inputAt(index)}
  assertions:
    trace:
      - tool_called: lookup_order
        before: issue_refund
      - max_tool_repeats: 2
      - max_total_tokens: 8000
      - max_duration_ms: 30000
    output:
      - contains: refund
`;
  writeFileSync(path.join(cwd, "suite.yaml"), Array.from({ length: count }, scenario).join(""));
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/**
 * Calls `measure` with a fresh agent's address and the port that it exports to. The agent sends its
 * spans before it replies, unless `flushes` is false, which leaves it to the SDK's 5 s batching.
 */
export async function againstAgent(measure, { flushes = true, port } = {}) {
  port ??= await freePort();
  const exporter = new OTLPTraceExporter({ url: `http://127.0.0.1:${port}/v1/traces` });
  const agent = await serveAgent({ exporter, flushes });
  return measure(agent.url, `${port}`).finally(agent.close);
}

export function measureSuite({ flags = [], flushes, ...options }) {
  const measure = (url, port) =>
    measureNode([CLI, "test", "suite.yaml", "--agent-url", url, "--otlp-port", port, ...flags], options);
  return againstAgent(measure, { flushes });
}
