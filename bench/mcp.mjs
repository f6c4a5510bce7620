// The time that the proxy adds to a tool call: the official client and the filesystem server, with and without it.
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { CLI } from "./measure-command.mjs";

const SERVER = fileURLToPath(import.meta.resolve("@modelcontextprotocol/server-filesystem/dist/index.js"));
const RULES = fileURLToPath(new URL("../examples/mcp/rules.yaml", import.meta.url));

const folder = realpathSync(mkdtempSync(path.join(tmpdir(), "spanwarden-bench-")));
writeFileSync(path.join(folder, "small.md"), "A short note.\n");
writeFileSync(path.join(folder, "large.md"), "A line of a long note.\n".repeat(45_000));

async function connect(args) {
  const client = new Client({ name: "bench", version: "1.0.0" });
  const began = performance.now();
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd: folder, stderr: "ignore" }),
  );
  await client.listTools();
  return { client, startMs: performance.now() - began };
}

const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

function report(label, [direct, proxied]) {
  const figures = `${direct.toFixed(2)} ms direct, ${proxied.toFixed(2)} ms proxied`;
  console.log(
    `${label.padEnd(34)} ${figures}: +${(proxied - direct).toFixed(2)} ms, ${(proxied / direct).toFixed(1)}x`,
  );
}

const sides = [
  await connect([SERVER, folder]),
  await connect([CLI, "proxy", "--rules", RULES, "--", process.execPath, SERVER, folder]),
];

/** The two sides take turns, so that both meet the same load. */
async function compare(label, count, request) {
  const times = [[], []];
  for (let index = 0; index < count; index++) {
    for (const [side, { client }] of sides.entries()) {
      const began = performance.now();
      const result = await request(client, `${side}-${index}`);
      times[side].push(performance.now() - began);
      if (result.isError) throw new Error(result.content[0].text);
    }
  }
  report(label, times.map(median));
}

const read = (file) => (client) => client.callTool({ name: "read_text_file", arguments: { path: file } });
try {
  report(
    "start and list tools",
    sides.map(({ startMs }) => startMs),
  );
  await compare("ping", 500, (client) => client.ping());
  await compare("read, calls 1 to 1,000", 1000, read("small.md"));
  await compare("read, calls 1,001 to 4,000", 3000, read("small.md"));
  await compare("read, calls 4,001 to 5,000", 1000, read("small.md"));
  await compare("write (irreversible, synced)", 300, (client, name) =>
    client.callTool({ name: "write_file", arguments: { path: `${name}.draft.md`, content: "x" } }),
  );
  await compare("read 1 MB", 30, read("large.md"));
} finally {
  await Promise.all(sides.map(({ client }) => client.close()));
  rmSync(folder, { recursive: true, force: true });
}
