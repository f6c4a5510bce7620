import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";

export interface Request {
  path: string;
  headers: IncomingHttpHeaders;
  body: any;
}

/** Text is what the model says; anything else is the raw HTTP answer. */
export type Reply = string | { status: number; body: unknown; headers?: Record<string, string> };

function envelope({ path, body }: Request, text: string) {
  if (path.endsWith(":generateContent")) {
    return { candidates: [{ content: { role: "model", parts: [{ text }] }, finishReason: "STOP" }] };
  }
  if (path.endsWith("/messages")) {
    // For older models, the SDK asks for a structured answer by forcing a tool call.
    const forced = body.tools?.[0]?.name === "json";
    return {
      type: "message",
      content: [
        forced
          ? { type: "tool_use", id: "t1", name: "json", input: JSON.parse(text) }
          : { type: "text", text },
      ],
      stop_reason: forced ? "tool_use" : "end_turn",
      usage: { input_tokens: 10, output_tokens: 5 },
    };
  }
  return { choices: [{ message: { role: "assistant", content: text }, finish_reason: "stop" }] };
}

/** A fake server on loopback that speaks Gemini's, Anthropic's or OpenAI's format, chosen by the path. */
export async function fakeProvider(answer: (request: Request, index: number) => Reply | Promise<Reply>) {
  const requests: Request[] = [];
  const server = createServer((incoming, response) => {
    void json(incoming).then(async (body) => {
      const request = { path: incoming.url!, headers: incoming.headers, body };
      const said = await answer(request, requests.push(request) - 1);
      const reply = typeof said === "string" ? { status: 200, body: envelope(request, said) } : said;
      response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
      response.end(typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, close };
}

/** For the current test, these are the only model variables in the environment. */
export function modelEnvironment(variables: Record<string, string> = {}) {
  for (const name of Object.keys(process.env)) {
    if (/^SPANWARDEN_MODEL|_API_KEY$|_BASE_URL$/.test(name)) vi.stubEnv(name, undefined);
  }
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}
