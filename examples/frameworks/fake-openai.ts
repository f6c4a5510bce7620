// A scripted model behind OpenAI's two APIs. It stands in for `fetch`, so no request leaves the process.

/** What the model has been shown: the user's messages, and the tools' results since the last of them. */
export interface Seen {
  said: string[];
  results: string[];
}

/** A reply, or calls. */
export type Move = string | { name: string; args: object; id?: string }[];
export type Script = (seen: Seen) => Move;

interface Item {
  role?: string;
  type?: string;
  content?: string | { text: string }[];
  output?: string;
}

/** It handles order 123 well, looks 456 up four times, and refunds 789 unseen unless it is told why not. */
export const supportScript: Script = ({ said, results }) => {
  const order_id = /\d+/.exec(said.at(-1)!)?.[0];
  if (results.at(-1)?.includes('"refunded"')) return `Order ${order_id} is refunded.`;
  const lookups = results.filter((result) => result.includes('"total"')).length;
  const wasTold = results.some((result) => result.includes(`Look order ${order_id} up`));
  const wanted = order_id === "456" ? 4 : order_id === "789" && !wasTold ? 0 : 1;
  return [{ name: lookups < wanted ? "lookup_order" : "issue_refund", args: { order_id } }];
};

function seenIn(items: Item[]): Seen {
  const text = ({ content, output = "" }: Item) =>
    typeof content === "object" ? content.map((part) => part.text).join("") : (content ?? output);
  const turn = items.slice(items.findLastIndex(({ role }) => role === "user"));
  return {
    said: items.filter(({ role }) => role === "user").map(text),
    results: turn.filter(({ role, type }) => role === "tool" || type === "function_call_output").map(text),
  };
}

/** Every answer reports 100 tokens in and 20 out. */
export function fakeOpenAi(script: Script = supportScript) {
  let answers = 0;
  const fetch = async (_url: unknown, init?: RequestInit): Promise<Response> => {
    const { messages, input, model, stream } = JSON.parse(init!.body as string);
    const move = script(seenIn(messages ?? input));
    const head = { id: `answer_${++answers}`, model, created: 0, created_at: 0 };
    const text = typeof move === "string" ? move : null;
    const calls = (typeof move === "string" ? [] : move).map(({ name, args, id }, index) => ({
      id: id ?? `call_${answers}_${index}`,
      function: { name, arguments: JSON.stringify(args) },
    }));
    const [body, event] = (messages ? completion : response)(head, text, calls);
    if (!stream) return Response.json(body);
    const headers = { "content-type": "text/event-stream" };
    return new Response(`data: ${JSON.stringify(event)}\n\ndata: [DONE]\n\n`, { headers });
  };
  return { fetch, apiKey: "none", baseURL: "http://127.0.0.1/v1" };
}

type Calls = { id: string; function: object }[];

/** The answer whole, and as the one event of a stream. */
function completion(head: object, content: string | null, calls: Calls) {
  const tool_calls = calls.map((call, index) => ({ ...call, index, type: "function" }));
  const message = { role: "assistant", content, ...(content === null && { tool_calls }) };
  const choice = { index: 0, finish_reason: content === null ? "tool_calls" : "stop" };
  const usage = { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 };
  return [{ message }, { delta: message }].map((part) => ({
    ...head,
    usage,
    choices: [{ ...choice, ...part }],
  }));
}

function response(head: object, text: string | null, calls: Calls) {
  const status = "completed";
  const output =
    text === null
      ? calls.map((call) => ({ type: "function_call", status, call_id: call.id, ...call.function }))
      : [{ type: "message", status, role: "assistant", content: [{ type: "output_text", text }] }];
  const usage = { input_tokens: 100, output_tokens: 20, total_tokens: 120 };
  const body = { ...head, object: "response", status, output, usage };
  return [body, { type: "response.completed", response: body }];
}
