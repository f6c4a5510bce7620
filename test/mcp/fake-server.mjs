// A fake MCP server that writes its JSON by hand, and records each line that it gets in received.jsonl.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const write = (text) => process.stdout.write(`${text}\n`);
const send = (fields) => write(JSON.stringify({ jsonrpc: "2.0", ...fields }));
const text = (words) => ({ content: [{ type: "text", text: words }] });
const tool = (name, properties, annotations) => ({
  name,
  annotations,
  inputSchema: { type: "object", properties: Object.fromEntries(properties.map((key) => [key, {}])) },
});

let peekIsRead = true;
let held;
const tasks = new Map();

function call({ id, params }) {
  const { how, say = "done", ...rest } = params.arguments ?? {};
  const answer = (result) => send({ id, result });
  if (how === "hold") held = () => answer(text("late"));
  else if (how === "large") answer(text("x".repeat(rest.mebibytes << 20)));
  else if (how === "die") process.exit(7);
  else if (how === "isError") answer({ ...text(say), isError: true });
  else if (how === "rpcError") send({ id, error: { code: -32000, message: say } });
  else if (how === "structured") answer({ ...text("ignored"), structuredContent: rest });
  else if (how === "ask" && !params.inputResponses)
    answer({ resultType: "input_required", requestState: "s1" });
  else if (how === "task") {
    tasks.set("t1", text(say));
    answer(
      params.task ? { task: { taskId: "t1", status: "working" } } : { resultType: "task", taskId: "t1" },
    );
  } else answer(text(say));
}

const methods = {
  "tools/call": call,
  "tools/list": ({ id, params }) =>
    send({
      id,
      result: params?.cursor
        ? { tools: [tool("peek", ["how", "say"], { readOnlyHint: peekIsRead })] }
        : { tools: ["pay", "hold", "release"].map((name) => tool(name, ["amount", "to"])), nextCursor: "2" },
    }),
  "tasks/get": ({ id, params }) =>
    send({ id, result: { status: "completed", result: tasks.get(params.taskId) } }),
  "tasks/result": ({ id, params }) => send({ id, result: tasks.get(params.taskId) }),
  "fake/say": ({ params }) => write(params.text),
  "fake/release": () => held(),
  "fake/change": () => {
    peekIsRead = false;
    send({ method: "notifications/tools/list_changed" });
  },
  "fake/stay": ({ id }) => {
    process.on("SIGTERM", () => {});
    setInterval(() => {}, 1000);
    send({ id, result: { pid: process.pid, env: process.env } });
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  appendFileSync("received.jsonl", `${line}\n`);
  const message = JSON.parse(line);
  if (methods[message.method]) methods[message.method](message);
  else if (message.method && "id" in message) send({ id: message.id, result: {} });
}
