import { compare } from "../../run/lists.ts";
import type { Span } from "../../run/span.ts";

const KIND = "openinference.span.kind";
const EVENT_NAME = /^(\w+\..+)-\d+$/;
const CALL_EVENT = /^((?:tool|backend)\..+)\.(\w+)$/;

/**
 * BeeAI writes a span for each event (start, success, finish), and ends them all with the run.
 * This joins the events of each call into one ordinary OpenInference span.
 */
export function withBeeAiCalls(spans: readonly Span[]): readonly Span[] {
  if (!spans.some(({ attributes }) => "beeai.version" in attributes)) return spans;
  const events = spans
    .filter(({ name }) => EVENT_NAME.test(name))
    .sort((a, b) => compare(a.startNs, b.startNs));
  const rewritten = new Map<Span, Span>();
  const open = new Map<string, Span>();
  /** The agent's latest note of the tool that it chose, and whether a tool's own events have followed. */
  let chosen: { note: Span; traced: boolean } | undefined;

  for (const [index, event] of events.entries()) {
    const { attributes, startNs } = event;
    const target = EVENT_NAME.exec(event.name)![1]!;
    const [, subject, phase] = CALL_EVENT.exec(target) ?? [];
    const call = subject === undefined ? undefined : open.get(subject);
    rewritten.set(event, { ...event, attributes: {} });
    if (subject !== undefined && phase === "start") {
      const started = {
        ...event,
        attributes: { ...attributes },
        endNs: events[index + 1]?.startNs ?? startNs,
      };
      if (attributes[KIND] === "TOOL") {
        started.attributes["tool.name"] ??= chosen?.note.attributes["tool.name"] ?? subject.split(".").at(-1);
        started.attributes["input.value"] ??= attributes["tool.parameters"];
        if (chosen) chosen.traced = true;
      }
      open.set(subject, started);
      rewritten.set(event, started);
    } else if (call && (phase === "success" || phase === "error")) {
      // A streamed answer is one indexed message for each fragment; the agent's span has it whole.
      for (const key in attributes)
        if (!key.startsWith("llm.output_messages.")) call.attributes[key] ??= attributes[key];
      call.endNs = startNs;
      call.failed = phase === "error";
    } else if (target.endsWith(".update") && "tool.name" in attributes) {
      if (!("output.value" in attributes)) chosen = { note: event, traced: false };
      else {
        // Some tools emit no events, and show only in the agent's notes.
        const asTool = { ...attributes, [KIND]: "TOOL", "input.value": attributes["tool.parameters"] };
        if (!chosen?.traced)
          rewritten.set(event, {
            ...event,
            attributes: asTool,
            startNs: chosen?.note.startNs ?? startNs,
            endNs: startNs,
          });
        chosen = undefined;
      }
    }
  }
  return spans.map((span) => rewritten.get(span) ?? span);
}
