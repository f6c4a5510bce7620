// Times `spanwarden test` against an instant scripted HTTP agent on the real OpenTelemetry SDK.
// The floor is a bare Node program that sends the same requests and throws the spans away.
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { serveAgent } from "../test/testing/scripted-agent.mjs";
import { CLI, describeCost, measureNode } from "./measure-command.mjs";

const INPUT = "model lookup_order model issue_refund model";

const scenario = (index) => `- scenario: refund ${index}
  input: ${INPUT}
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

const FLOOR = `
import http from "node:http";
const [url, port, count] = process.argv.slice(2);
http.createServer((request, response) => request.resume().on("end", () => response.end())).listen(port, "127.0.0.1");
let left = count;
const ask = () => new Promise((done) =>
  http.request(url, { method: "POST" }, (response) => response.resume().on("end", done)).end('{"input":"${INPUT}"}'));
await Promise.all([1, 2, 3, 4].map(async () => { while (left-- > 0) await ask(); }));
process.exit();`;

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A fresh agent each time, so that no run inherits another's queue of spans. */
async function againstAgent(batchMs, measure) {
  const port = await freePort();
  const exporter = new OTLPTraceExporter({ url: `http://127.0.0.1:${port}/v1/traces` });
  const agent = await serveAgent({ exporter, batchMs });
  return measure(agent.url, `${port}`).finally(agent.close);
}

const cwd = mkdtempSync(path.join(tmpdir(), "spanwarden-bench-"));
try {
  writeFileSync(path.join(cwd, "floor.mjs"), FLOOR);
  for (const [count, batchMs] of [
    [1, 1],
    [100, 1],
    [1000, 1],
    [1000, undefined],
  ]) {
    writeFileSync(
      path.join(cwd, "suite.yaml"),
      Array.from({ length: count }, (_, index) => scenario(index)).join(""),
    );
    const ours = await againstAgent(batchMs, (url, port) =>
      measureNode([CLI, "test", "suite.yaml", "--agent-url", url, "--otlp-port", port], { cwd }),
    );
    const floor = await againstAgent(batchMs, (url, port) =>
      measureNode(["floor.mjs", url, port, `${count}`], { cwd }),
    );
    const label = `${count} scenario${count > 1 ? "s" : ""}${batchMs ? "" : ", SDK's 5 s batching"}`;
    console.log(`${label}: ${describeCost(ours)}; ${(ours.cpu / floor.cpu).toFixed(1)}× the floor's CPU`);
  }
} finally {
  rmSync(cwd, { recursive: true });
}
process.exit();
