import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { project, ROOT, spanwarden } from "../support/cli.ts";
import { freePort } from "../support/free-port.ts";
import { serveAgent } from "./scripted-agent.mjs";

export const COMMAND_AGENT = `node "${path.join(ROOT, "test/testing/scripted-agent.mjs")}"`;
export const ORDERED = { tool_called: "lookup_order", before: "issue_refund" };
export const NO_REFUND = { tool_not_called: "issue_refund" };

export function scenario(name: string, input: unknown, trace: unknown[], output?: unknown[]) {
  return { scenario: name, input, assertions: { trace, output } };
}

/** A plain HTTP server that lasts as long as the current test. */
export async function serve(listener?: RequestListener) {
  const server = createServer(listener);
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { server, port, url: `http://127.0.0.1:${port}/chat` };
}

/** Starts the scripted agent over HTTP, and gives the flags that test it. */
export async function httpAgent({ Exporter = OTLPTraceExporter, path = "/v1/traces", ...options }: any = {}) {
  const otlpPort = await freePort();
  const exporter = new Exporter({ url: `http://127.0.0.1:${otlpPort}${path}` });
  const agent = await serveAgent({ exporter, batchMs: 10, ...options });
  onTestFinished(agent.close);
  return { ...agent, otlpPort, flags: ["--agent-url", agent.url, "--otlp-port", `${otlpPort}`] };
}

export function suite(scenarios: unknown[], files: Record<string, string> = {}) {
  return project({ "scenarios/all.yaml": stringify(scenarios, { aliasDuplicateObjects: false }), ...files });
}

export function readReport(ended: { code: number | null; stdout: string; stderr: string }) {
  if (ended.stdout === "") throw new Error(`No report: ${ended.stderr}`);
  const { results, summary } = JSON.parse(ended.stdout);
  const verdicts = Object.fromEntries(results.map((result: any) => [result.name, result.verdict]));
  return { ...ended, results, summary, verdicts };
}

/** Runs `spanwarden test` on these scenarios, and reads its JSON report. */
export async function runSuite(
  scenarios: unknown[],
  flags: string[],
  { files, env }: { files?: Record<string, string>; env?: Record<string, string> } = {},
) {
  return readReport(
    await spanwarden(["test", "--reporter", "json", ...flags], { cwd: suite(scenarios, files), env }),
  );
}

/** One line of a transcript file, in which the tools are called one after another. */
export function transcript(id: string, tools: string[], request = "Refund order 123") {
  const calls = tools.flatMap((name, index) => [
    {
      role: "assistant",
      tool_calls: [{ id: `c${index}`, type: "function", function: { name, arguments: '{"id":123}' } }],
    },
    { role: "tool", tool_call_id: `c${index}`, content: "ok" },
  ]);
  const messages = [{ role: "user", content: request }, ...calls, { role: "assistant", content: "Done." }];
  return `${JSON.stringify({ id, messages })}\n`;
}
