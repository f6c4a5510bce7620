import type { Attributes } from "../../run/span.ts";
import { isRecord } from "../../run/values.ts";
import { textOf } from "../containers/fields.ts";
import { isTrue } from "../content/recorded.ts";
import { argumentsOf, blockContent } from "../content/tool-values.ts";
import { MAX_NESTING } from "../limits.ts";
import type { SpanNode } from "../span-tree.ts";
import type { Reading, ToolReading } from "./reading.ts";

/** MCP requests, as OpenTelemetry's MCP conventions and mcp-agent write them. */
export function mcp({ span: { name, attributes } }: SpanNode): Reading | undefined {
  const method = attributes["mcp.method.name"];
  if (method === undefined) return undefined;
  if (method !== "tools/call") return { role: "other" };
  return {
    ...resultIn(attributes),
    mcp: true,
    name:
      textOf(attributes["mcp.tool.name"] ?? attributes["gen_ai.tool.name"]) ??
      /^tools\/call (\S+)$/.exec(name)?.[1],
    args: unflattened(attributes, "mcp.request.argument."),
  };
}

/** mcp-agent's own spans, which are all that a tool written as a local function has. */
export function mcpAgent({ span: { name, attributes } }: SpanNode): Reading | undefined {
  if ("gen_ai.tool.name" in attributes && /\.(?:execute_tool_call|call_tool)$/.test(name))
    return {
      ...resultIn(attributes),
      args: argumentsOf(attributes.tool_args) ?? unflattened(attributes, "arguments."),
    };
  // `generate` is the whole loop, and has the sum of its requests' tokens.
  return name.includes("AugmentedLLM.") ? { role: "chain" } : undefined;
}

function resultIn(attributes: Attributes): ToolReading {
  const { structuredContent, content } = unflattened(attributes, "result.") ?? {};
  return {
    role: "tool",
    result: isRecord(structuredContent) ? structuredContent : blockContent(content),
    failed: isTrue(attributes["result.isError"]),
  };
}

/** The object behind keys such as `PREFIXitems.0.id`. */
function unflattened(attributes: Attributes, prefix: string): Attributes | undefined {
  type Branch = Map<string, unknown>;
  const root: Branch = new Map();
  for (const key in attributes) {
    if (!key.startsWith(prefix)) continue;
    const path = key.slice(prefix.length).split(".");
    if (path.length > MAX_NESTING) return undefined;
    const leaf = path.pop()!;
    let branch = root;
    for (const step of path) {
      if (!(branch.get(step) instanceof Map)) branch.set(step, new Map());
      branch = branch.get(step) as Branch;
    }
    // Attributes cannot be null, so mcp-agent writes Python's word for it.
    branch.set(leaf, attributes[key] === "None" ? null : attributes[key]);
  }
  const built = (value: unknown): unknown => {
    if (!(value instanceof Map)) return value;
    const fields = Object.fromEntries([...(value as Branch)].map(([key, inner]) => [key, built(inner)]));
    return value !== root && Object.keys(fields).every((key, index) => key === String(index))
      ? Object.values(fields)
      : fields;
  };
  return root.size > 0 ? (built(root) as Attributes) : undefined;
}
