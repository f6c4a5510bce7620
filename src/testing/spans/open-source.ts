import type { Settings } from "../../settings/settings.ts";
import type { Sink } from "../../traces/otlp/sink.ts";
import { openReceiverSource, type ReceiverChoice } from "./receiver-source.ts";
import type { SpanSource } from "./span-source.ts";

export interface SourceChoice extends ReceiverChoice {
  kind: Settings["source"];
  interrupt?: AbortSignal;
}

export async function openSource(sink: Sink, settings: Settings, choice: SourceChoice): Promise<SpanSource> {
  if (choice.kind !== "signoz") return openReceiverSource(sink, choice);
  return (await import("../signoz/signoz-source.ts")).openSignozSource(sink, settings, choice);
}
