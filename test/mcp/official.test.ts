// The official client, through the real command, to the real filesystem server and to servers on the SDK.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { request } from "node:http";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createMcpHandler, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { describe, expect, test } from "vitest";
import { ROOT, spanwarden } from "../support/cli.ts";
import { shop } from "./shop-server.mjs";
import {
  connect,
  FAKE,
  listeningProxy,
  newClient,
  serveFetch,
  SHOP,
  site,
  textOf,
  until,
} from "./support.ts";

const FILESYSTEM = path.join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
const FILE_RULES = readFileSync(path.join(ROOT, "examples/mcp/rules.yaml"), "utf8");
const SHOP_RULES = `rules:
  - { tool: pay, require: args.amount <= 100, message: Too much }
  - { tool: pay, require: args.amount <= 50, score: 40 }
  - { tool: pay, after: look }
`;
const MODERN = { versionNegotiation: { mode: { pin: "2026-07-28" } } } as const;

test.each(["stdio", "http"])("the filesystem server, over %s", async (front) => {
  const files = { "notes/a.md": "first", "notes/secret.txt": "hidden", "other/b.md": "" };
  const { folder, run, approval, guard } = await site(FILE_RULES, files);
  const notes = realpathSync(path.join(folder, "notes"));
  const client = newClient({ capabilities: { roots: {} } });
  client.setRequestHandler("roots/list", () => ({ roots: [{ uri: pathToFileURL(notes).href }] }));
  const end = await connect(client, front, folder, ["--", process.execPath, FILESYSTEM, "other"]);
  const call = (name: string, args: Record<string, unknown>, options = {}) =>
    client.callTool({ name, arguments: args }, options);
  const write = (name: string, options = {}) => call("write_file", { path: name, content: "new" }, options);

  // The server's request for roots, and its answer, went through.
  await until(async () => textOf(await call("list_allowed_directories", {})).includes(notes));
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain("move_file");
  expect(textOf(await call("read_text_file", { path: "a.md" }))).toBe("first");
  const refused = await call("read_text_file", { path: "secret.txt" });
  expect(refused).toMatchObject({ isError: true, _meta: { "spanwarden/decision": "rollback" } });
  expect(textOf(refused)).toContain("Only notes (.md) may be read, and secret.txt is not one");
  expect((await write("../outside.draft.md")).isError).toBe(true);
  expect((await run()).unsettled).toEqual([]);

  const progress: unknown[] = [];
  const approved = write("approved.md", { onprogress: (each: unknown) => progress.push(each) });
  const { id: approvalId } = await approval();
  await until(() => progress.length > 0);
  expect(existsSync(path.join(notes, "approved.md"))).toBe(false);
  expect((await spanwarden(["approve", approvalId], { cwd: folder })).code).toBe(0);
  expect((await approved).isError).toBeUndefined();
  expect(readFileSync(path.join(notes, "approved.md"), "utf8")).toBe("new");

  const cancel = new AbortController();
  const cancelled = write("cancelled.md", { signal: cancel.signal }).catch(() => "cancelled");
  const withdrawn = await approval();
  cancel.abort();
  expect(await cancelled).toBe("cancelled");
  await until(async () => (await run()).status === "running");
  expect((await spanwarden(["approve", withdrawn.id], { cwd: folder })).code).toBe(1);

  const rejected = write("rejected.md");
  await guard.operator.answer((await approval()).id, { verdict: "reject", note: "Not there" });
  expect(textOf(await rejected)).toContain("Not there");

  const { id, checkpoints } = await run();
  await call("move_file", { source: "a.md", destination: "moved.md" });
  await guard.operator.rollBack(id, { checkpoint: checkpoints.at(-1)!.id });
  const listing = textOf(await call("list_directory", { path: "." }));
  expect(listing).toBe("[FILE] a.md\n[FILE] approved.md\n[FILE] secret.txt");

  await end();
  await until(async () => (await run()).status === "completed");
  expect(await run()).toMatchObject({ id, agent: "test agent" });
});

async function httpShop(modern: boolean, happened: string[]) {
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: () => "session-1",
    onsessionclosed: () => void happened.push("session closed"),
  });
  await shop(happened).connect(transport);
  const handler = createMcpHandler(() => shop(happened), { legacy: "reject" });
  const { url } = await serveFetch((incoming) => {
    if (incoming.headers.get("authorization") !== "Bearer shop-secret")
      return new Response("", { status: 401 });
    return modern ? handler.fetch(incoming) : transport.handleRequest(incoming);
  });
  return ["--upstream", url, "--header", "Authorization: Bearer ${SHOP_TOKEN}"];
}

describe.each(["2025-11-25", "2026-07-28"])("revision %s", (revision) => {
  test.each([
    ["stdio", "stdio"],
    ["stdio", "http"],
    ["http", "stdio"],
    ["http", "http"],
  ])("from %s to %s", async (front, back) => {
    const modern = revision === "2026-07-28";
    const { folder, run, runs, approval } = await site(SHOP_RULES);
    const happened: string[] = [];
    const server = back === "http" ? await httpShop(modern, happened) : ["--", ...SHOP];
    const client = newClient({ capabilities: { elicitation: { form: {} } }, ...(modern && MODERN) });
    client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { sure: true } }));
    const end = await connect(client, front, folder, server, { SHOP_TOKEN: "shop-secret" });
    expect(client.getNegotiatedProtocolVersion()).toBe(revision);
    const call = async (name: string, args: Record<string, unknown>, options = {}) =>
      textOf(await client.callTool({ name, arguments: args }, options));

    expect(await call("look", { region: "Zürich" })).toBe("stock in Zürich");
    expect(await call("pay", { amount: 999 })).toContain("Too much");
    expect(await call("pay", { amount: 5 })).toBe("paid 5");
    expect(await call("confirm_and_pay", { amount: 6 })).toBe("paid 6");

    const paused = new AbortController();
    const withdrawn = call("pay", { amount: 60 }, { signal: paused.signal }).catch(() => {});
    await approval();
    paused.abort();
    await withdrawn;
    await until(async () => (await run()).status === "running");

    const stalled = new AbortController();
    await call("stall", {}, { signal: stalled.signal, onprogress: () => stalled.abort() }).catch(() => {});
    await until(async () => (await run()).unsettled[0]?.reason?.includes("cancelled"));
    if (back === "http") await until(() => happened.includes("cancelled"));

    await end();
    await until(async () => (await run()).status === "completed");
    expect(await runs()).toHaveLength(1);
    expect(
      (await run()).decisions.map(({ tool, decision, effect }) => `${tool} ${decision} ${effect}`),
    ).toEqual([
      "look allow read",
      "pay rollback irreversible",
      "pay allow irreversible",
      "confirm_and_pay allow irreversible",
      "pay pause irreversible",
      "stall allow irreversible",
    ]);
    if (back === "http" && !modern) await until(() => happened.includes("session closed"));
    expect(happened.filter((event) => event.startsWith("paid"))).toEqual(back === "http" ? ["paid 5"] : []);
  });
});

describe("listening on HTTP", () => {
  test("each session, and each path without one, is a run of its own", async () => {
    const { folder, runs } = await site(SHOP_RULES);
    const { url, child, exited } = await listeningProxy(folder, ["--", ...SHOP]);
    const agent = async (name: string, options = {}) => {
      const client = newClient(options);
      await client.connect(new StreamableHTTPClientTransport(new URL(url + name)));
      return client;
    };
    for (const [first, second] of [
      [await agent(""), await agent("")],
      [await agent("/a", MODERN), await agent("/b", MODERN)],
    ]) {
      await first!.callTool({ name: "look", arguments: { region: "x" } });
      const pay = { name: "pay", arguments: { amount: 1 } };
      expect(textOf(await second!.callTool(pay))).toContain("look had not run");
      expect(textOf(await first!.callTool(pay))).toBe("paid 1");
    }
    child.kill();
    expect(await exited).toMatchObject({ code: 0, stdout: "" });
    expect((await runs()).map(({ status }) => status)).toEqual(Array(4).fill("completed"));
  });

  test("without sessions, a server's death begins no new run until the path is deleted", async () => {
    const { folder, runs } = await site("rules: [max_tool_repeats: 9]");
    const { url } = await listeningProxy(folder, ["--", ...FAKE]);
    const pay = async (args: object) => {
      const params = {
        name: "pay",
        arguments: args,
        _meta: { "io.modelcontextprotocol/protocolVersion": "2026-07-28" },
      };
      const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
      return (
        await fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body })
      ).text();
    };
    expect(await pay({ how: "die" })).toContain("may or may not have taken effect");
    expect(await pay({})).toContain("The connection has ended.");
    await fetch(url, { method: "DELETE" });
    expect(await pay({})).toContain("done");
    expect(await runs()).toHaveLength(2);
  });

  test("other sites, unknown sessions and bad bodies are refused", async () => {
    const { folder, runs } = await site(SHOP_RULES);
    const { url } = await listeningProxy(folder, ["--", ...FAKE]);
    const post = (headers: object, body = '{"jsonrpc":"2.0","id":1,"method":"initialize"}') =>
      new Promise((resolve, reject) => {
        const options = { method: "POST", headers: { "content-type": "application/json", ...headers } };
        request(url, options, (response) => resolve(response.resume().statusCode))
          .on("error", reject)
          .end(body);
      });
    const meta = { "io.modelcontextprotocol/protocolVersion": "2026-07-28" };
    const call = (params: object) => JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
    expect(await post({ origin: "https://example.com" })).toBe(403);
    expect(await post({ host: "example.com" })).toBe(403);
    expect(await post({ "content-type": "text/plain" })).toBe(415);
    expect(await post({ "mcp-session-id": "guessed" })).toBe(404);
    expect(await post({}, "{")).toBe(400);
    expect(await post({}, call({ name: "pay" }))).toBe(400);
    expect(await post({ "mcp-name": "look" }, call({ name: "pay", _meta: meta }))).toBe(400);
    expect(await post({}, " ".repeat(17 << 20))).toBe(413);
    expect(await runs()).toEqual([]);
    expect(await post({})).toBe(200);
  });
});

test("a fake HTTP server that breaks off is resumed, never posted to twice, and shows no secret", async () => {
  const { folder, run } = await site("rules: [max_tool_repeats: 9]");
  const events = (body: string) => new Response(body, { headers: { "content-type": "text/event-stream" } });
  const posted: string[] = [];
  let owed = "";
  const server = await serveFetch(async (incoming) => {
    if (incoming.method === "GET")
      return incoming.headers.get("last-event-id") === "e1"
        ? events(owed)
        : new Response("", { status: 405 });
    const { id, method, params }: any = await incoming.json();
    const serverInfo = { name: "fake", version: "1" };
    const result = { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo, tools: [] };
    if (method !== "tools/call")
      return id === undefined
        ? new Response(null, { status: 202 })
        : Response.json({ jsonrpc: "2.0", id, result });
    posted.push(params.name);
    owed = `data: {"jsonrpc":"2.0","id":${id},\r\ndata: "result":{"content":[{"type":"text","text":"ok"}]}}\r\n\r\n`;
    if (params.name === "resumed") return events("id: e1\nretry: 1\ndata:\n\n");
    if (params.name === "broken") return events(": nothing\n\n");
    return new Response(`Bad key ${incoming.headers.get("x-key")}`, { status: 500 });
  });
  const client = newClient();
  await connect(client, "stdio", folder, ["--upstream", server.url, "--header", "X-Key: ${K}"], {
    K: "very-secret",
  });

  expect(textOf(await client.callTool({ name: "resumed" }))).toBe("ok");
  await expect(client.callTool({ name: "broken" })).rejects.toThrow("may or may not have taken effect");
  await expect(client.callTool({ name: "echoed" })).rejects.toThrow("500 Bad key ${K}");
  expect(posted).toEqual(["resumed", "broken", "echoed"]);
  expect((await run()).unsettled.map(({ tool }) => tool)).toEqual(["broken", "echoed"]);
});
