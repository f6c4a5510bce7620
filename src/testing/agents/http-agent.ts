import type { IncomingMessage } from "node:http";
import type { AgentSettings } from "../../settings/testing.ts";
import { http } from "../../traces/otlp/node-http.ts";
import type { Doubt } from "../result.ts";
import { excerpt } from "../secrets.ts";
import { type Agent, MAX_REPLY_BYTES, type Question, type Reply, REPLY_TOO_LARGE } from "./agent.ts";
import { readReply, requestShape } from "./http-shape.ts";

export async function createHttpAgent(url: string, settings: AgentSettings): Promise<Agent> {
  const requestFor = requestShape(url, settings);
  const sample = requestFor({ input: "", traceId: "", traceparent: "" } as Question).url;
  const transport = sample.protocol === "https:" ? await import("node:https") : http;
  const connections = new transport.Agent({ keepAlive: true });
  // A password or a query may hold a secret.
  const label = excerpt(sample.origin + sample.pathname, 200);

  const ask = (question: Question): Promise<Reply> =>
    new Promise((resolve) => {
      const { signal } = question;
      const { url: target, body, ...options } = requestFor(question);
      // Never retried: the agent may have acted before the connection broke.
      const fail = (error: Error): void =>
        resolve(signal.aborted ? { error: signal.reason, spansMayFollow: true } : broken(error, label));
      const request = transport.request(target, { ...options, agent: connections, signal }, (response) => {
        const chunks: Buffer[] = [];
        let size = 0;
        response.on("error", fail);
        response.on("data", (chunk: Buffer) => {
          chunks.push(chunk);
          size += chunk.length;
          if (size <= MAX_REPLY_BYTES) return;
          resolve({ error: REPLY_TOO_LARGE });
          request.destroy();
        });
        response.on("end", () => {
          resolve(replyOf(response, new TextDecoder().decode(Buffer.concat(chunks)), settings));
        });
      });
      request.on("error", fail).end(body);
    });

  return { label, ask, close: async () => connections.destroy() };
}

function replyOf(response: IncomingMessage, text: string, settings: AgentSettings): Reply {
  const { statusCode: status = 0, headers } = response;
  if (status < 300) return readReply(text, headers["content-type"] ?? "", settings);
  const said = text.trim() && `: ${excerpt(text.trim(), 300)}`;
  const error = { cause: `The agent answered HTTP ${status}${said || "."}`, cure: cureFor(response) };
  return { error, spansMayFollow: status >= 500 };
}

function cureFor({ statusCode: status = 0, headers }: IncomingMessage): string {
  if (status < 400)
    return `Redirects are not followed. Use the final URL (${excerpt(headers.location ?? "not given", 300)}).`;
  if (status === 401 || status === 403) return "Give its credentials in agent.headers in the settings.";
  if (status === 404 || status === 405) return "Check the URL's path, and agent.method in the settings.";
  if (status === 429) return "Lower --concurrency.";
  if (status < 500) return 'If it expects something other than {"input": …}, set agent.body in the settings.';
  return "Look at the agent's log.";
}

function broken({ code, message }: NodeJS.ErrnoException, label: string): Reply {
  const doubts: Record<string, Doubt> = {
    ECONNREFUSED: {
      cause: `The connection to ${label} was refused.`,
      cure: "Start the agent, or fix its URL.",
    },
    ECONNRESET: {
      cause: "The agent closed the connection before its reply was complete.",
      cure: "It may have crashed: look at its log.",
    },
  };
  const other = { cause: `Could not reach ${label}: ${message || code}`, cure: "Check the agent's URL." };
  return { error: doubts[code ?? ""] ?? other, spansMayFollow: code === "ECONNRESET" };
}
