import { InputError } from "../../input/input-error.ts";
import { didYouMean } from "../../input/spelling.ts";
import { isRecord, nestsDeeperThan, parseResult, resultText } from "../../run/values.ts";
import type { AgentSettings } from "../../settings/testing.ts";
import { http } from "../../traces/otlp/node-http.ts";
import { excerpt, fillFromEnvironment, hideHeader, hideSecretsOf } from "../secrets.ts";
import type { Question, Reply } from "./agent.ts";

const MAX_NESTING = 200;
const PLACEHOLDER = /\{\{\s*(\w+)\s*\}\}/g;
const PLACEHOLDERS = ["input", "trace_id", "traceparent", "conversation_id", "history", "messages"];

export interface HttpRequest {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body: string | undefined;
}

/** Checks the settings once, and gives the function that words each request. */
export function requestShape(url: string, settings: AgentSettings): (question: Question) => HttpRequest {
  const { method = "POST" } = settings;
  if (method === "GET" && settings.body !== undefined) throw new InputError("A GET has no agent.body.");
  const address = fillFromEnvironment(url, "agent.url");
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    throw new InputError("The agent's URL must be a whole address, such as http://localhost:3000/chat.");
  }
  hideSecretsOf(new URL(address));
  const body = method === "GET" ? undefined : (settings.body ?? { input: "{{input}}" });
  checkPlaceholders(address + JSON.stringify(body));
  const template = mapTexts(body, (text) => fillFromEnvironment(text, "agent.body"));
  const headers = headersOf(settings);
  for (const [name, value] of Object.entries(headers)) hideHeader(name, value);

  return ({ input, traceId, traceparent, turn }) => {
    const { id = traceId, history = [] } = turn ?? {};
    const messages = [...history, { role: "user", content: input }];
    const values: Record<string, unknown> = {
      input,
      trace_id: traceId,
      traceparent,
      conversation_id: id,
      history,
      messages,
    };
    const usual = turn && body !== undefined && settings.body === undefined;
    // Filled in one pass and as JSON values, so that nothing in an input is read as a template.
    const fill = (text: string): unknown => {
      const [only] = text.matchAll(PLACEHOLDER);
      if (only?.[0] === text) return values[only[1]!];
      return text.replace(PLACEHOLDER, (_whole, name: string) => resultText(values[name]));
    };
    const encode = (_whole: string, name: string): string =>
      encodeURIComponent(resultText(values[name]).toWellFormed());
    return {
      url: new URL(address.replace(PLACEHOLDER, encode)),
      method,
      headers: {
        ...(body !== undefined && { "content-type": "application/json" }),
        ...(turn && { "x-conversation-id": id }),
        ...headers,
        traceparent,
      },
      body: JSON.stringify(usual ? { input, conversationId: id, history } : mapTexts(template, fill)),
    };
  };
}

function checkPlaceholders(templates: string): void {
  const used = [...templates.matchAll(PLACEHOLDER)].map(([, name]) => name!);
  const unknown = used.find((name) => !PLACEHOLDERS.includes(name));
  if (unknown) {
    const advice = didYouMean(unknown, PLACEHOLDERS) || ` There are: ${PLACEHOLDERS.join(", ")}.`;
    throw new InputError(`Unknown placeholder {{${unknown}}} in the agent's settings.${advice}`);
  }
  if (!used.includes("input") && !used.includes("messages")) {
    throw new InputError("The agent would never see the input: put {{input}} in agent.body or agent.url.");
  }
}

function headersOf({ headers = {} }: AgentSettings): Record<string, string> {
  const entries = Object.entries(headers).map(([name, written]) => {
    const value = fillFromEnvironment(String(written), `agent.headers.${name}`).trim();
    try {
      http.validateHeaderName(name);
      http.validateHeaderValue(name, value);
    } catch {
      throw new InputError(`agent.headers.${name} holds a character that an HTTP header cannot.`);
    }
    return [name.toLowerCase(), value] as const;
  });
  return Object.fromEntries(entries);
}

function mapTexts(value: unknown, change: (text: string) => unknown): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, mapTexts(inner, change)]));
}

/** Finds the answer and the trace id in a successful response. */
export function readReply(text: string, contentType: string, settings: AgentSettings): Reply {
  const { output_path: outputPath = "output", trace_id_path: traceIdPath = "traceId" } = settings;
  const body = parseResult(text);
  if (nestsDeeperThan(body, MAX_NESTING)) {
    const cause = `The agent's response nests more than ${MAX_NESTING} levels deep.`;
    return { error: { cause, cure: "Have it send only its answer." } };
  }
  const output = valueAt(body, outputPath);
  const error = output ? undefined : valueAt(body, "error");
  if (error) {
    const cause = `The agent answered with an error: ${excerpt(resultText(error), 300)}`;
    return { error: { cause, cure: "Look at the agent's log." }, spansMayFollow: true };
  }
  const returnedId = valueAt(body, traceIdPath) || undefined;
  const traceId = typeof returnedId === "string" ? normalTraceId(returnedId) : undefined;
  if (returnedId !== undefined && traceId === undefined) {
    const cause = `The agent returned ${excerpt(JSON.stringify(returnedId), 80)}, which is not a trace id.`;
    return {
      error: { cause, cure: "Return the 32 hex digits of the OpenTelemetry trace, or no id at all." },
    };
  }
  if (output !== undefined) return { output: resultText(output), traceId };
  if (settings.output_path === undefined) {
    if (!contentType.includes("json")) return { output: text, traceId };
    if (typeof body !== "object") return { output: resultText(body), traceId };
  }
  return {
    traceId,
    output: {
      cause: `The agent's response has nothing at "${outputPath}": ${excerpt(text, 200)}`,
      cure: 'Set agent.output_path in the settings to where the reply is, or to "$" for the whole response.',
    },
  };
}

/** Follows `choices.0.text` or `$.choices[0].text`; a negative index counts from the end. */
function valueAt(body: unknown, path: string): unknown {
  let value = body;
  for (const key of path.replace(/^\$/, "").match(/[^.[\]]+/g) ?? []) {
    if (Array.isArray(value)) value = /^-?\d+$/.test(key) ? value.at(Number(key)) : undefined;
    else value = isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  }
  return value ?? undefined;
}

/** Takes the ways in which SDKs print an id: capitals, `0x`, a UUID's dashes, leading zeros left out. */
function normalTraceId(written: string): string | undefined {
  const digits = written.trim().toLowerCase().replace(/^0x|-/g, "");
  return /^[0-9a-f]{16,32}$/.test(digits) ? digits.padStart(32, "0") : undefined;
}
