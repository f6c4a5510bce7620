import { isRecord } from "../../run/values.ts";
import { parseLiteral } from "../content/literal.ts";
import { fieldsOf } from "../content/recorded.ts";
import type { SpanNode } from "../span-tree.ts";
import type { Reading } from "./reading.ts";

/**
 * CrewAI's own telemetry notes a tool's use afterwards, with neither its times nor its arguments.
 * That is no call to grade, but it shows that tools ran where nothing else traces them.
 */
export function crewAi({ span }: SpanNode): Reading | undefined {
  const notesUse = "crewai_version" in span.attributes && span.name.startsWith("Tool ");
  return notesUse ? { role: "chain", askedForTools: true } : undefined;
}

/** Every few calls, CrewAI adds this reminder to a result for the model's sake. */
const REMINDER = "\n\nYou ONLY have access to the following tools";

/** The call inside CrewAI's record of it, whose `calling` prints the arguments in Python. */
export function crewAiCall(input: unknown, output: unknown): { args: unknown; result: unknown } | undefined {
  if (!isRecord(input) || !("tool_string" in input && "calling" in input)) return undefined;
  const { calling } = input;
  return {
    args:
      typeof calling === "string"
        ? parseLiteral(/ arguments=(.*)/s.exec(calling)?.[1] ?? "")
        : fieldsOf(calling).arguments,
    result:
      typeof output === "string" && output.includes(REMINDER)
        ? output.slice(0, output.indexOf(REMINDER)).trimEnd()
        : output,
  };
}
