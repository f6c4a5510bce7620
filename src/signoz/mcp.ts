// SigNoz's MCP server, as a few read-only tools for a model.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { z } from "zod";
import { isRecord, messageOf, parseResult, shorten } from "../run/values.ts";
import type { SignozClient } from "./client.ts";

const LONGEST_ANSWER = 6000;

export interface Lookup {
  name: string;
  description: string;
  input: z.ZodObject;
  run(input: Record<string, unknown>, signal: AbortSignal): Promise<string>;
}

export interface Lookups {
  tools: Lookup[];
  close: () => Promise<void>;
}

/** Attributes of the guard's telemetry that never quote a user, an agent or a tool. */
const LABELS = [
  "policy.decision",
  "policy.rules",
  "policy.score",
  "spanwarden.tool",
  "run.id",
  "name",
] as const;

/**
 * The allow-list. The schemas are ours, and a model's other arguments are dropped. While it is confined,
 * it writes no free text: a filter or a grouping could make any attribute of any span show.
 */
function offers(confined: boolean): Omit<Lookup, "run">[] {
  const scope = {
    timeRange: z.enum(["1h", "24h", "7d"]).default("24h"),
    limit: z.number().int().min(1).max(20).default(10),
    ...(!confined && {
      filter: z.string().optional().describe("Such as: attribute.run.id = 'r1' AND has_error = true"),
    }),
  };
  const tools = [
    { name: "signoz_search_logs", description: "Log records, newest first.", input: z.object(scope) },
    { name: "signoz_search_traces", description: "Spans, newest first.", input: z.object(scope) },
    {
      name: "signoz_aggregate_traces",
      description: "Counts spans, by the value of one attribute.",
      input: z.object({
        ...scope,
        aggregation: z.enum(["count"]).default("count"),
        groupBy: (confined ? z.enum(LABELS) : z.string()).optional(),
      }),
    },
  ];
  const details = {
    name: "signoz_get_trace_details",
    description: "The spans of one trace.",
    input: z.object({ traceId: z.string().regex(/^[\da-f]{32}$/), timeRange: scope.timeRange }),
  };
  return confined ? tools : [...tools, details];
}

/** Most of a row is empty columns, which would use up the room. */
function withoutBlanks(_key: string, value: unknown): unknown {
  if (!isRecord(value)) return value;
  const filled = ([key, inner]: [string, unknown]): boolean =>
    key !== "meta" && inner !== null && inner !== "" && !(isRecord(inner) && Object.keys(inner).length === 0);
  return Object.fromEntries(Object.entries(value).filter(filled));
}

/** With `confineTo`, every lookup has that filter and no other. The signal bounds only the opening. */
export async function openLookups(
  signoz: SignozClient,
  confineTo: string | undefined,
  signal: AbortSignal,
): Promise<Lookups> {
  const client = new Client({ name: "spanwarden", version: "1" });
  const requestInit = { headers: await signoz.authorization(), redirect: "error" as const };
  const transport = new StreamableHTTPClientTransport(new URL(signoz.connection.mcpUrl!), { requestInit });
  const secret = Object.values(requestInit.headers)[0]!.replace(/^Bearer /, "");
  // The SDK's errors quote the server's reply, which may repeat the credential.
  const safe = (text: string): string => text.replaceAll(secret, "[secret]");
  const rethrow = (error: unknown): never => {
    throw new Error(safe(messageOf(error)));
  };
  const close = (): Promise<void> => client.close();
  try {
    await client.connect(transport, { signal });
    const listed = (await client.listTools(undefined, { signal })).tools;
    const readOnly = new Set(listed.filter((tool) => tool.annotations?.readOnlyHint).map(({ name }) => name));
    const tools = offers(confineTo !== undefined).filter(({ name }) => readOnly.has(name));
    if (tools.length === 0) throw new Error("it offers none of SigNoz's read-only tools");

    const run = async (
      name: string,
      input: Record<string, unknown>,
      signal: AbortSignal,
    ): Promise<string> => {
      const args = { ...input, ...(confineTo && { filter: confineTo }) };
      const { content, isError } = await client
        .callTool({ name, arguments: args }, { signal })
        .catch(rethrow);
      // Later blocks are notes on paging.
      const text = safe(content.find((block) => block.type === "text")?.text ?? "");
      if (isError) throw new Error(shorten(text, 500));
      return shorten(JSON.stringify(parseResult(text), withoutBlanks), LONGEST_ANSWER);
    };
    return { tools: tools.map((tool) => ({ ...tool, run: run.bind(undefined, tool.name) })), close };
  } catch (error) {
    await close();
    return rethrow(error);
  }
}
