// The guard through the library, embedded and remote, and through the Python client.
import { execFile, spawnSync } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { createWarden } from "spanwarden";
import { startReceiver } from "../../dist/src/traces/receiver.js";
import { guardedFlight, PLAN, RULES, STEPS } from "../flight.mjs";
import { folder } from "../scratch.mjs";
import { serve } from "../servers.mjs";
import { repeat } from "../timing.mjs";
import { tenfold } from "./tenfold.mjs";

const PYTHON = `
import json, sys
from spanwarden import Warden
url, runs, plan, steps = json.loads(sys.argv[1])
with Warden(url, "agent") as warden:
    for _ in range(runs):
        run = warden.start_run(plan=plan)
        for step in steps:
            run.call(step["tool"], step["args"], lambda **args: step["result"])
        run.finish()`;

const rules = {
  ...RULES,
  tools: { ...RULES.tools, read: { effect: "read" } },
  rules: RULES.rules.filter((rule) => !rule.max_tool_repeats),
};
const { url, stop } = await serve(folder(), rules);
const wardens = {
  embedded: await createWarden({ rules, data: folder() }),
  remote: await createWarden({ url, token: "agent" }),
};
const inBoth = (work) =>
  Object.fromEntries(
    Object.entries(wardens).map(([name, warden]) => [`library, ${name}`, () => work(warden)]),
  );
for (const warden of Object.values(wardens)) await repeat(100, () => guardedFlight(warden));

const hasPython =
  spawnSync("python3", ["-c", "import sys; sys.exit(sys.version_info < (3, 10))"]).status === 0;
if (!hasPython) console.log("  The Python client is skipped: there is no python3 of version 3.10 or later.");
const python = (runs) =>
  promisify(execFile)("python3", ["-B", "-c", PYTHON, JSON.stringify([url, runs, PLAN, STEPS])], {
    cwd: path.join(import.meta.dirname, "../../clients/python/src"),
  });

const collector = await startReceiver({ httpPort: 0, onSpans() {}, onLoss() {} });
async function withTelemetry(runs) {
  process.env.OTEL_EXPORTER_OTLP_ENDPOINT = `http://127.0.0.1:${collector.httpPort}`;
  const warden = await createWarden({ rules, data: folder() });
  delete process.env.OTEL_EXPORTER_OTLP_ENDPOINT;
  await repeat(runs, () => guardedFlight(warden));
  await warden.close();
}
await withTelemetry(20);

await tenfold(100, "four-step runs", (runs) => ({
  ...inBoth((warden) => repeat(runs, () => guardedFlight(warden))),
  "library, embedded, sending telemetry": () => withTelemetry(runs),
  ...(hasPython && { "Python client, whole process": () => python(runs) }),
}));

await tenfold(200, "steps in one plan, all carried out", (length) => {
  const steps = Array.from({ length }, (_, step) => ({ id: `${step}`, expectedTool: "read" }));
  return inBoth(async (warden) => {
    const run = await warden.startRun({ plan: { steps } });
    await repeat(length, (step) => run.call("read", { step }, () => "done"));
    await run.finish();
  });
});

await tenfold(5000, "records in a result that a rule looks through", (length) => {
  const fares = Array.from({ length }, (_, fare) => ({ id: `F${fare}`, airline: "Example Air", price: 189 }));
  return inBoth(async (warden) => {
    const run = await warden.startRun();
    await run.call("read", {}, () => ({ fares }));
    await run.call("select_flight", { fare: fares.at(-1).id }, () => "selected");
    await run.finish();
  });
});

await tenfold(200, "messages in the caller's state, saved with 50 calls", (length) => {
  const messages = Array.from({ length }, (_, at) => ({ role: "user", content: `${at} `.padEnd(500, "x") }));
  return inBoth(async (warden) => {
    const run = await warden.startRun();
    const add = () => messages.push({ role: "tool", content: "done" });
    await repeat(50, () => run.call("read", {}, add, { state: () => ({ messages }) }));
    await run.finish();
  });
});

for (const warden of Object.values(wardens)) await warden.close();
await collector.close();
stop();
