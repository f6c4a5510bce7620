// The refund suite on promptfoo, at its fastest sound setting. Even with its telemetry off it tries a
// request to the outside, so it runs only where the network is loopback alone.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { measureNode } from "../../measure-command.mjs";
import { installPeer } from "../../peers.mjs";

const MAIN = path.join(import.meta.dirname, "node_modules/promptfoo/dist/src/entrypoint.js");
const UNSHARE = ["--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
const FAILED = 100;

const ASSERTIONS = [
  { type: "trajectory:tool-sequence", value: { steps: ["lookup_order", "issue_refund"] } },
  { type: "trajectory:tool-used", value: { name: "lookup_order", max: 2 } },
  { type: "trajectory:tool-used", value: { name: "issue_refund", max: 2 } },
  {
    // It has no assertion on a trace's tokens.
    type: "javascript",
    value:
      "context.trace.spans.reduce((sum, { attributes }) => sum + (attributes['gen_ai.usage.input_tokens'] ?? 0) + (attributes['gen_ai.usage.output_tokens'] ?? 0), 0) <= 8000",
  },
  { type: "trace-span-duration", value: { max: 30_000 } },
  { type: "contains", value: "refund" },
];

const SETTINGS = {
  PROMPTFOO_DISABLE_TELEMETRY: "1",
  PROMPTFOO_DISABLE_UPDATE: "1",
  PROMPTFOO_DISABLE_SHARING: "1",
  PROMPTFOO_DISABLE_REMOTE_GENERATION: "1",
  PROMPTFOO_DISABLE_DEBUG_LOG: "1",
  // By default it waits 250 ms to see the span count stand still. The agent has flushed, so it need not.
  PROMPTFOO_TRACE_FETCH_STABLE_POLLS: "1",
  PROMPTFOO_TRACE_FETCH_RETRY_DELAY_MS: "10",
};

function hasOnlyLoopback() {
  const devices = "/proc/self/net/dev";
  return (
    existsSync(devices) &&
    readFileSync(devices, "utf8")
      .match(/\S+(?=:)/g)
      .join() === "lo"
  );
}

function isRecent(node) {
  const [major, minor] = execFileSync(node, ["-p", "process.versions.node"])
    .toString()
    .split(".")
    .map(Number);
  return major > 22 || (major === 22 && minor >= 22);
}

/**
 * Gives the reason why promptfoo cannot run, or nothing if it can run in this process. Where another
 * Node or a network namespace would do, the whole script is run again there, and this process exits.
 */
export function prepare() {
  const node = isRecent(process.execPath) ? process.execPath : process.env.BENCH_NODE;
  if (!node || !isRecent(node)) return "it needs Node 22.22 or later. Set BENCH_NODE to the path of one";
  const ready = node === process.execPath && hasOnlyLoopback();
  const probe = ["sh", "-c", 'test "$(grep -c : /proc/self/net/dev)" = 1'];
  if (!ready && spawnSync("unshare", [...UNSHARE, ...probe]).status !== 0)
    return "it is run only in a network namespace with loopback alone, and `unshare` and `ip` could not make one";
  installPeer("promptfoo", { node, flags: ["--ignore-scripts"] });
  if (ready) return undefined;
  const again = spawnSync("unshare", [...UNSHARE, node, ...process.argv.slice(1)], { stdio: "inherit" });
  return process.exit(again.status ?? 1);
}

export async function measurePromptfoo({ cwd, url, port, inputs, runs, passes = true }) {
  if (!hasOnlyLoopback()) throw new Error("promptfoo must not run where it could reach the outside.");
  const provider = {
    url,
    method: "POST",
    headers: { "content-type": "application/json" },
    body: { input: "{{prompt}}" },
    transformResponse: "json.output",
  };
  const config = {
    prompts: ["{{input}}"],
    providers: [{ id: "http", config: provider }],
    tracing: { enabled: true, otlp: { http: { enabled: true, host: "127.0.0.1", port: Number(port) } } },
    defaultTest: { assert: ASSERTIONS },
    tests: inputs.map((input, index) => ({ description: `refund ${index}`, vars: { input } })),
  };
  writeFileSync(path.join(cwd, "promptfoo.json"), JSON.stringify(config));
  // It keeps its database from run to run, as it would for a user, but sees nothing of this environment.
  const home = mkdtempSync(path.join(cwd, "promptfoo-"));
  const flags = ["--no-cache", "--no-share", "--no-table", "--no-progress-bar", "--max-concurrency", "4"];
  return measureNode([MAIN, "eval", "--config", "promptfoo.json", ...flags], {
    cwd,
    runs,
    env: { PATH: process.env.PATH, HOME: home, PROMPTFOO_CONFIG_DIR: home, NO_COLOR: "1", ...SETTINGS },
    exitCode: passes ? 0 : FAILED,
    prints: new RegExp(`\\b${inputs.length.toLocaleString("en-US")} ${passes ? "passed" : "failed"}`),
  });
}
