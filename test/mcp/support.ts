import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { Client, type ClientOptions, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished, vi } from "vitest";
import { openGuard } from "../../src/guard/open-guard.ts";
import { CLI, project, ROOT, startSpanwarden } from "../support/cli.ts";

export const FAKE = [process.execPath, path.join(ROOT, "test/mcp/fake-server.mjs")];
export const SHOP = [process.execPath, path.join(ROOT, "test/mcp/shop-server.mjs")];

export const until = <T>(look: () => T | Promise<T>) => vi.waitUntil(look, { timeout: 60_000, interval: 10 });

/** A project with a rule file, and an operator's view of its store. */
export async function site(rules: string, files: Record<string, string> = {}) {
  const folder = project({ "rules.yaml": rules, ...files });
  const guard = await openGuard({ data: path.join(folder, ".spanwarden") });
  onTestFinished(() => guard.close());
  const runs = async () => {
    const { runs: rows } = await guard.operator.listRuns({});
    return Promise.all(rows.map(({ id }) => guard.getRun(id)));
  };
  const run = async () => (await runs())[0]!;
  const approval = () => until(async () => (await runs()).flatMap(({ approvals }) => approvals).at(0));
  return { folder, guard, runs, run, approval };
}

/** The real command in front of the fake server, spoken to line by line. */
export async function rawProxy(rules: string, { flags = [] as string[], env = {}, files = {} } = {}) {
  const place = await site(rules, files);
  const child = spawn(process.execPath, [CLI, "proxy", "--rules", "rules.yaml", ...flags, "--", ...FAKE], {
    cwd: place.folder,
    env,
  });
  const exited = once(child, "close").then(([code]) => code as number);
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  const output = { lines: [] as string[], stderr: "" };
  createInterface({ input: child.stdout }).on("line", (line) => output.lines.push(line));
  child.stderr.on("data", (chunk) => (output.stderr += chunk));
  child.stdin.on("error", () => {});

  let read = 0;
  let ids = 100;
  const send = (message: string | object) =>
    child.stdin.write(
      `${typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message })}\n`,
    );
  const nextLine = async () => {
    await until(() => output.lines.length > read);
    return output.lines[read++]!;
  };
  const next = async () => JSON.parse(await nextLine());
  const ask = (method: string, params?: object) => {
    send({ id: ids++, method, params });
    return next();
  };
  const call = (name: string, args: object = {}, more: object = {}) =>
    ask("tools/call", { name, arguments: args, ...more });
  const log = path.join(place.folder, "received.jsonl");
  const received = () => (existsSync(log) ? readFileSync(log, "utf8").split("\n").slice(0, -1) : []);
  const calls = () => received().filter((line) => /tools.{1,2}call/i.test(line));
  return { ...place, child, exited, output, send, nextLine, next, ask, call, received, calls };
}

export async function listeningProxy(folder: string, args: string[], env = {}) {
  const proxy = startSpanwarden(["proxy", "--rules", "rules.yaml", "--port", "0", ...args], {
    cwd: folder,
    env,
  });
  onTestFinished(async () => {
    proxy.child.kill();
    await proxy.exited;
  });
  const [url] = await proxy.printed(/http:\/\/127\.0\.0\.1:\d+\/mcp(?=\n)/);
  return { ...proxy, url };
}

export function newClient(options?: ClientOptions) {
  const client = new Client({ name: "test agent", version: "1.0.0" }, options);
  onTestFinished(() => client.close());
  return client;
}

/** Connects the official client through the real command. Gives what ends the connection. */
export async function connect(client: Client, front: string, folder: string, args: string[], env = {}) {
  if (front === "stdio") {
    const all = [CLI, "proxy", "--rules", "rules.yaml", ...args];
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args: all, cwd: folder, env, stderr: "ignore" }),
    );
    return () => client.close();
  }
  const { url } = await listeningProxy(folder, args, env);
  const transport = new StreamableHTTPClientTransport(new URL(url));
  await client.connect(transport);
  return () => (transport.sessionId ? transport.terminateSession() : fetch(url, { method: "DELETE" }));
}

/** Serves a handler of web requests on loopback. */
export async function serveFetch(handle: (request: Request) => Response | Promise<Response>) {
  const answer = async (incoming: IncomingMessage, outgoing: ServerResponse) => {
    const gone = new AbortController();
    outgoing.on("close", () => outgoing.writableEnded || gone.abort());
    const response = await handle(
      new Request(`http://127.0.0.1${incoming.url}`, {
        method: incoming.method!,
        headers: incoming.headers as Record<string, string>,
        signal: gone.signal,
        ...(incoming.method === "POST" && { body: await buffer(incoming) }),
      }),
    );
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
    if (response.body)
      Readable.fromWeb(response.body as never)
        .on("error", () => {})
        .pipe(outgoing);
    else outgoing.end();
  };
  const server = createServer((incoming, outgoing) => void answer(incoming, outgoing));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp` };
}

export const textOf = (result: any): string => result.content[0].text;
