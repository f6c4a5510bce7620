import type { Settings } from "../../settings/settings.ts";
import { variable } from "../../signoz/connection.ts";
import type { Sink } from "../../traces/otlp/sink.ts";
import { fillFromEnvironment } from "../secrets.ts";
import type { SpanSource } from "../spans/span-source.ts";
import { connect, linkTo } from "./access.ts";
import { gradeStored } from "./grade-stored.ts";
import { ATTEMPT_TAG, Poller } from "./poller.ts";

/** The batch of SigNoz's collector, as it is shipped. */
const DEFAULT_INGEST_DELAY_SECONDS = 10;

/** Where our spans go, but not the headers, keys and passwords that go with them. */
const PASSED_ON = ["ENDPOINT", "PROTOCOL", "INSECURE", "CERTIFICATE"].flatMap((name) => [
  `OTEL_EXPORTER_OTLP_${name}`,
  `OTEL_EXPORTER_OTLP_TRACES_${name}`,
]);

const LOGIN = /\/\/[^/]*@/;

function exportVariablesFor({ agent }: Settings): SpanSource["exportVariables"] {
  const own = agent?.env ?? {};
  const hasOwnAddress = PASSED_ON.some((name) => name.endsWith("ENDPOINT") && name in own);
  const passedOn = PASSED_ON.filter((name) => !hasOwnAddress && !(name in own) && variable(name));
  const resource =
    own.OTEL_RESOURCE_ATTRIBUTES === undefined
      ? variable("OTEL_RESOURCE_ATTRIBUTES")
      : fillFromEnvironment(String(own.OTEL_RESOURCE_ATTRIBUTES), "agent.env.OTEL_RESOURCE_ATTRIBUTES");
  return (traceId) => ({
    ...Object.fromEntries(passedOn.map((name) => [name, variable(name)!.replace(LOGIN, "//")])),
    OTEL_TRACES_EXPORTER: "otlp",
    OTEL_RESOURCE_ATTRIBUTES: [resource, `${ATTEMPT_TAG}=${traceId}`].filter(Boolean).join(","),
  });
}

function cureForSilence(startsAgent: boolean): string {
  const cloud = variable("SIGNOZ_INGESTION_KEY") && " Pass the ingestion key on in agent.env.";
  const advice = startsAgent
    ? `Set OTEL_EXPORTER_OTLP_ENDPOINT to SigNoz's collector, and have the agent export to it, continue the trace in TRACEPARENT, and shut its SDK down before it exits.${cloud ?? ""}`
    : "Have the agent continue the trace in traceparent and export it to SigNoz, and allow for both delays in --timeout.";
  return `${advice} "spanwarden doctor" says which hop is broken.`;
}

export async function openSignozSource(
  sink: Sink,
  settings: Settings,
  {
    startsAgent,
    interrupt = new AbortController().signal,
  }: { startsAgent: boolean; interrupt?: AbortSignal },
): Promise<SpanSource> {
  const exportVariables = exportVariablesFor(settings);
  const client = await connect(settings);
  const poller = new Poller(client, sink, startsAgent);
  return {
    isPrivate: false,
    cureForSilence: cureForSilence(startsAgent),
    exportVariables,
    close: () => poller.close(interrupt),
    store: {
      lagMs: (settings.signoz?.ingest_delay ?? DEFAULT_INGEST_DELAY_SECONDS) * 1000,
      watch: (traceId, isAwaited) => poller.watch(traceId, isAwaited),
      failure: () => poller.failure && { cause: poller.failure.message, cure: poller.failure.cure },
      grade: gradeStored,
      linkTo: (outcome) => linkTo(client.connection, outcome),
    },
  };
}
