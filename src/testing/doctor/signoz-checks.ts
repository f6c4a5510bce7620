// The hops between a span and a query, one by one. An open port proves none of them.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../run/values.ts";
import { SignozClient } from "../../signoz/client.ts";
import type { Connection } from "../../signoz/connection.ts";
import { checkAccess, tryUntil, waitForServer } from "../../signoz/readiness.ts";
import { SignozError } from "../../signoz/signoz-error.ts";
import { spansOfTraces } from "../../signoz/spans.ts";
import type { Failure } from "../../telemetry/courier.ts";
import { destinationOf, type OtlpDestination } from "../../telemetry/destination.ts";
import { openProbe } from "../../telemetry/probe.ts";
import { endpointVariable } from "../../telemetry/signals.ts";
import { formatDuration, plural } from "../reporters/text.ts";
import { broken, type Check, limited, ok } from "./check.ts";

const PAUSE_MS = 500;

function failed(name: string, error: unknown): Check {
  if (!(error instanceof SignozError)) throw error;
  return broken(name, { cause: error.message, cure: error.cure });
}

function cureForCollector({ reason }: Failure): string {
  if (/40[13]|UNAUTHENTICATED|PERMISSION/.test(reason)) {
    return "Set SIGNOZ_INGESTION_KEY to an ingestion key, which is not the API key.";
  }
  return "Check OTEL_EXPORTER_OTLP_ENDPOINT: HTTP is usually on port 4318, and gRPC on 4317. A new collector opens only about 30 s after SigNoz has its first user.";
}

async function* probeChecks(
  client: SignozClient,
  destination: OtlpDestination,
  deadline: number,
): AsyncGenerator<Check> {
  const probe = await openProbe(destination);
  const { origin } = destination.url;
  const traceId = randomBytes(16).toString("hex");
  let taken = 0;
  let failure: Failure | undefined;
  let unread: unknown;
  do {
    // A collector that is starting may take a span and drop it, so one probe is not enough.
    failure = await probe(traceId, tryUntil(deadline));
    if (!failure && taken++ === 0) yield ok("Collector", `${origin} took a probe span`);
    // OTLP forbids sending the same export again after a 500, but each probe is a new one.
    if (failure && !failure.retry && !/answered 5/.test(failure.reason)) break;
    await sleep(PAUSE_MS);
    if (taken === 0) continue;
    unread = undefined;
    const found = await spansOfTraces(client, [traceId], { once: true, signal: tryUntil(deadline) }).catch(
      (error: unknown) => void (unread = error),
    );
    const probes = found?.filter((span) => span.traceId === traceId) ?? [];
    if (probes.length > 0) {
      const delayMs = Date.now() - Number(probes[0]!.startNs / 1_000_000n);
      return yield ok("Ingestion", `a query returned the probe after ${formatDuration(delayMs)}`);
    }
  } while (Date.now() < deadline);

  if (taken === 0) {
    const cause = `${origin} took no span: ${failure!.reason}.`;
    yield broken("Collector", { cause, cure: cureForCollector(failure!) });
  } else if (unread) {
    yield failed("Ingestion", unread);
  } else {
    yield broken("Ingestion", {
      cause: `The collector took ${plural(taken, "probe span")}, but no query returned one.`,
      cure: "Check that it writes to this SigNoz, and its log for ClickHouse errors. If it is only slow, raise --wait.",
    });
  }
}

async function* collectorChecks(client: SignozClient, deadline: number): AsyncGenerator<Check> {
  let destination: OtlpDestination;
  try {
    if (!endpointVariable("traces"))
      throw new Error("No collector is named, or OTEL_* variables turn traces off");
    destination = destinationOf("traces");
  } catch (error) {
    const cure = "Set OTEL_EXPORTER_OTLP_ENDPOINT to SigNoz's collector, such as http://localhost:4318.";
    return yield broken("Collector", { cause: `${messageOf(error)}.`, cure });
  }
  yield* probeChecks(client, destination, deadline);
}

async function mcpCheck(client: SignozClient): Promise<Check> {
  const { openLookups } = await import("../../signoz/mcp.ts");
  const signal = AbortSignal.timeout(15_000);
  try {
    const { tools, close } = await openLookups(client, "resource.service.name = 'spanwarden'", signal);
    // The server lists its tools for any key, so only a call shows that it can reach SigNoz.
    const tool = tools.at(-1)!;
    await tool.run(tool.input.parse({}), signal).finally(close);
    return ok("MCP server", `${client.connection.mcpUrl} answered a lookup`);
  } catch (error) {
    return limited("MCP server", {
      cause: `No lookup worked, so the guard gives only its built-in explanations: ${messageOf(error)}`,
      cure: "Check SIGNOZ_MCP_URL, and the server's own SIGNOZ_URL.",
    });
  }
}

export async function* signozChecks(connection: Connection, waitMs: number): AsyncGenerator<Check> {
  const client = new SignozClient(connection);
  const deadline = Date.now() + waitMs;
  try {
    const { version, setupCompleted } = await waitForServer(client, waitMs);
    if (setupCompleted === false) {
      const cause = "It has no user yet, and its collector takes no spans until it has.";
      return yield broken("SigNoz", { cause, cure: 'Run "spanwarden signoz setup".' });
    }
    yield ok("SigNoz", `${version} at ${connection.url}`);
  } catch (error) {
    // A gateway may let only queries through, and they are all that we need.
    if (![401, 403, 404].includes((error as SignozError).status!)) return yield failed("SigNoz", error);
  }
  try {
    await checkAccess(client);
    yield ok("Query API", "the credential may read spans");
  } catch (error) {
    return yield failed("Query API", error);
  }
  yield* collectorChecks(client, deadline);
  if (connection.mcpUrl) yield await mcpCheck(client);
}
