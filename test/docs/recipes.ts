// By default YAML and JSON are loaded, and shell and JavaScript are run and must succeed. Any other block, and
// one that needs more, has a recipe here, under its page and a text that only that block holds.
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import path from "node:path";
import { ROOT } from "../support/cli.ts";
import { fakeEndpoint } from "../support/fake-collector.ts";
import { fakeProvider } from "../support/fake-provider.ts";
import { fakeSignoz } from "../support/fake-signoz.ts";
import type { Recipe } from "./check-block.ts";
import { transcript } from "./fixtures.ts";
import { PAGES, read } from "./pages.ts";

const portOf = (url: string) => new URL(url).port;
const firstBlock = (page: string) => PAGES.find((each) => each.page === page)!.blocks[0]!.text;

async function receiverPort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return { PORT_4318: `${port}` };
}

async function plannerModel() {
  const step = { id: "book", description: "Book", tool: "book_flight", irreversible: true };
  const plan = { maxBudget: 400, currency: "USD", steps: [{ ...step, maxPrice: 400, targets: null }] };
  const { url } = await fakeProvider(() => JSON.stringify(plan));
  return { SPANWARDEN_MODEL: "fake", SPANWARDEN_MODEL_URL: url };
}

const SUPPORT_AGENT = "dist/examples/support-agent/main.js";
const IN_SUPPORT = "cd examples/support-agent";
const overHttp = (flags = "") => `node ../../${SUPPORT_AGENT} --port 3000 ${flags}`;
const TEST_OVER_HTTP = "spanwarden test --no-judge --agent-url http://127.0.0.1:3000";
const PAUSED = "node dist/examples/flight-agent/main.js drift";
const VITEST = "cp example.mjs example.test.mjs; node node_modules/vitest/vitest.mjs run example.test.mjs";
const WARDEN = `import { createWarden } from "spanwarden";
const warden = await createWarden({ rules: "rules.yaml" });`;
const PAUSE_TRIP = `${WARDEN}
const run = await warden.startRun({ id: "trip", agent: "a", plan: ${read("examples/flight-agent/plan.json")} });
await run.call("search_flights", {}, () => []);
await new Promise((onPause) => run.call("select_flight", { price: 1200 }, () => {}, { onPause }).catch(() => {}));
await warden.close();`;
const FRAMEWORKS = { coveredBy: "test/external/frameworks.test.ts" };

export const RECIPES: Record<string, Record<string, Recipe>> = {
  "README.md": {
    "npm ci": { coveredBy: "test/external/install.test.ts" },
    "spanwarden init": {
      swap: { "npm install --save-dev ../spanwarden": "cd empty" },
      files: { "empty/package.json": "{}" },
      prints: "1 passed",
    },
    createWarden: {
      files: { "rules.yaml": /# rules\.yaml[^`]*/.exec(read("README.md"))![0] },
      prints: /Would pass: args.amount[^]*was refused and did not run/,
    },
  },
  "docs/api.md": {
    curl: {
      needs: ["curl", "openssl"],
      prints: /"decision":"allow","score":0,"findings":\[\][^]*"completed"/,
    },
  },
  "docs/approvals.md": {
    "--watch": {
      before: `${PAUSED}\n[[ $(spanwarden approve) =~ Approval\\ ([0-9a-f]+) ]]; id=\${BASH_REMATCH[1]}`,
      swap: { "5f1c09ab27d4e630": "$id" },
      prints: /rejected/i,
    },
    "a paused call": {
      outputOf: `${PAUSED}\nspanwarden approve`,
      swap: { "[a]pprove, [r]eject, [l]ater?": "" },
    },
    "runs settle": {
      files: {
        "unknown.mjs": `${WARDEN}
          const run = await warden.startRun({ id: "RUN" });
          for (const callId of ["CALL", "OTHER"]) await run.call(callId, {}, JSON.parse, { callId }).catch(() => {});
          await warden.close();`,
      },
      before: "node unknown.mjs",
      swap: { "CALL --failed": "OTHER --failed" },
    },
    "approval.requested": {
      files: {
        "spanwarden.yaml": "guard: { public_url: 'https://guard.example.com' }",
        "pause.mjs": PAUSE_TRIP,
        "hook.mjs": `import { createServer } from "node:http";
          const server = createServer((request, response) => request.on("end", () => response.setHeader("connection", "close").end()).pipe(process.stdout));
          await new Promise((listening) => server.listen(0, "127.0.0.1", listening).unref());
          process.env.SPANWARDEN_WEBHOOK_URL = "http://127.0.0.1:" + server.address().port;
          await import("./pause.mjs");`,
      },
      outputOf: "node hook.mjs",
    },
  },
  "docs/assertions.md": {
    "expect.extend": { run: VITEST, exits: [1], prints: "The run breaks the rules." },
    "The run breaks": {
      files: { "example.mjs": firstBlock("docs/assertions.md") },
      outputOf: VITEST,
      swap: { "The run breaks": "Error: The run breaks" },
      exits: [1],
    },
    "exporter.reset": { coveredBy: "test/adapters/assertions.test.ts" },
    "await recordRun": { coveredBy: "test/adapters/assertions.test.ts" },
    "declare module": { coveredBy: "examples/frameworks/own-tests/typed.ts" },
  },
  "docs/back-testing.md": {
    "traces.otlp.json": { exits: [1], prints: "1 passed" },
    "would have paused": { outputOf: "spanwarden check runs.jsonl", exits: [1] },
    "--compare": { swap: { "git show HEAD:rules.yaml": "echo 'rules: [max_tool_calls: 9]'" }, exits: [1] },
    "--bad": { exits: [1], prints: /Bad runs caught +2 +2/ },
    "--group-by": { exits: [1], prints: "pass^" },
    "spanwarden capture": {
      files: { "pause.mjs": PAUSE_TRIP },
      before: "node pause.mjs",
      swap: { RUN_ID: "trip" },
      prints: /tool_not_called[^]*scenario: plan.max-price in run trip/,
    },
  },
  "docs/dashboard.md": {
    "demo --ui": { prints: /Ctrl-C[^]*is guarding/ },
    "html=": { exits: [1], after: "grep -c run-17 report.html" },
  },
  "docs/development.md": { "scenario → agent": { notRun: "It is a diagram." } },
  "docs/doctor.md": { "$ spanwarden doctor": { outputOf: `${IN_SUPPORT}; spanwarden doctor` } },
  "docs/frameworks.md": {
    ".ci/frameworks": FRAMEWORKS,
    "spanwarden/ai": FRAMEWORKS,
    "spanwarden/langchain": FRAMEWORKS,
    "spanwarden/openai-agents": FRAMEWORKS,
  },
  "docs/library.md": { createWarden: { prints: /Would pass: args.price <= 400[^]*booked for 189/ } },
  "docs/mcp.md": {
    amuont: { coveredBy: "test/mcp/relay.test.ts" },
    "call of read_text_file": { coveredBy: "test/mcp/agent-trace.test.ts" },
    "cd examples/mcp": { coveredBy: "test/mcp/agent-trace.test.ts" },
  },
  "docs/mutation.md": {
    "spanwarden mutate": { exits: [1, 1], prints: "runs again" },
    "runs again": { outputOf: `${IN_SUPPORT}; spanwarden test --no-judge; spanwarden mutate`, exits: [1] },
  },
  "docs/n8n.md": {
    "n8n start": { coveredBy: "test/external/n8n.test.ts" },
    "webhook/book-flight": { coveredBy: "test/external/n8n.test.ts" },
    N8N_BIN: { coveredBy: "test/external/n8n.test.ts" },
  },
  "docs/operations.md": {
    "store move": { coveredBy: "test/external/postgres.test.ts" },
    "docker compose": { notRun: "It needs a Docker engine." },
    "runs prune": { files: { "pause.mjs": PAUSE_TRIP }, before: "node pause.mjs" },
  },
  "docs/planning.md": {
    toolDescriptions: {
      env: plannerModel,
      before: WARDEN,
      after: "console.log(JSON.stringify(await run.view())); await warden.close();",
      prints: "book_flight",
    },
    "run.replan": {
      before: `${WARDEN} const myPlan = ${read("examples/flight-agent/plan.json")};
        const run = await warden.startRun({ plan: { ...myPlan, maxBudget: 500 } });`,
      after: "console.log((await run.view()).plan.maxBudget); await warden.close();",
      prints: /^400$/m,
    },
  },
  "docs/python.md": {
    "spanwarden serve": {
      needs: ["openssl"],
      swap: { "pip install": "# pip install" },
      prints: "is guarding",
    },
    "with Warden": {
      needs: ["python3"],
      env: async () => ({ PYTHONPATH: path.join(ROOT, "clients/python/src"), PYTHONDONTWRITEBYTECODE: "1" }),
      before: "import os",
      swap: { ':4700"': ':" + os.environ["PORT_4700"]' },
      run: `export SPANWARDEN_AGENT_TOKEN=a-token-for-this-example-only
spanwarden serve --rules examples/python/rules.yaml &
python3 example.py`,
      prints: /Look order 123 up before refunding it[^]*refunded/,
    },
    "@agent.tool": { coveredBy: "test/external/python.test.ts" },
    "requirements.txt": { coveredBy: "test/external/python.test.ts" },
    ".ci/python": { coveredBy: "test/external/python.test.ts" },
  },
  "docs/reliability.md": {
    "95% interval": {
      env: receiverPort,
      outputOf: `${IN_SUPPORT}\n${overHttp()}\n${TEST_OVER_HTTP} --repeat 5`,
    },
    "Against the baseline": {
      env: receiverPort,
      outputOf: [
        IN_SUPPORT,
        overHttp(),
        `${TEST_OVER_HTTP} --repeat 5 --save-baseline baseline.json`,
        overHttp("--bug lookup-loop"),
        `${TEST_OVER_HTTP} --repeat 5 --baseline baseline.json`,
      ].join("\n"),
      exits: [1],
    },
  },
  "docs/reporters.md": {
    "FAIL loop": {
      files: {
        "rules.yaml": "rules:\n  - max_tool_repeats: 2",
        "loop.jsonl": transcript("loop", ["search_faq", ...Array(4).fill("lookup_order")], {}, { id: 123 }),
      },
      outputOf: "spanwarden check loop.jsonl",
      exits: [1],
    },
    '"results"': { outputOf: "spanwarden check runs.jsonl --reporter json", exits: [1] },
  },
  "docs/rules.md": {
    "Did you mean": {
      files: { "rules.yaml": `${"\n".repeat(7)}rules:\n  - max_tool_repeat: 2` },
      outputOf: "spanwarden check runs.jsonl",
      exits: [2],
    },
  },
  "docs/setup.md": { "spanwarden init": { prints: "1 passed" } },
  "docs/signoz.md": {
    "signoz setup": {
      async env() {
        const { url, env } = await fakeSignoz({ fresh: true });
        return { PORT_8080: portOf(url), PORT_4318: portOf(env.OTEL_EXPORTER_OTLP_ENDPOINT) };
      },
      before: `${IN_SUPPORT}; echo 'signoz: { ingest_delay: 0.5 }' >> spanwarden.yaml`,
      swap: { "test --source": "test --filter shipping --source" },
    },
    "performance.timeOrigin": {
      before: 'import { trace } from "@opentelemetry/api"; const tracer = trace.getTracer("example");',
    },
    CONTRACT_SIGNOZ_URL: { coveredBy: "test/external/signoz.test.ts" },
  },
  "docs/telemetry.md": {
    "demo flight": { env: async () => ({ PORT_4318: portOf((await fakeEndpoint()).url) }) },
  },
  "docs/testing.md": {
    "--agent-url": {
      env: receiverPort,
      files: {
        "scenarios/refunds.yaml": read("examples/starter/scenarios/refund.yaml").replace("#123", "123"),
      },
      before: `node ${SUPPORT_AGENT} --port 3000`,
      swap: { "python agent.py": "node starter-agent.mjs" },
    },
    "--regrade": { before: "spanwarden test" },
  },
  "docs/traces.md": { "Run c1": { outputOf: firstBlock("docs/traces.md") } },
  "examples/airline/README.md": { "spanwarden check": { prints: "Bad runs caught" } },
  "examples/flight-agent/README.md": { "main.js drift": { prints: "a paused call" } },
  "examples/support-agent/README.md": { "--bug": { env: receiverPort, before: IN_SUPPORT, exits: [1] } },
};
