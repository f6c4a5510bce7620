// `check`, `inspect` and the reporters, as whole commands.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { otlpExport, RULES, transcript, writeRecording } from "../recordings.mjs";
import { folder } from "../scratch.mjs";
import { count } from "../timing.mjs";
import { command, tenfold, testSupport } from "./tenfold.mjs";

const PLAN = { steps: ["lookup_order", "issue_refund"].map((tool) => ({ id: tool, expectedTool: tool })) };
const REPORTERS = ["terminal", "json", "junit", "markdown", "html", "github"];

const cwd = folder();
const at = (name) => path.join(cwd, name);
writeFileSync(at("rules.yaml"), RULES);
writeFileSync(at("earlier.yaml"), "rules: [{ max_tool_repeats: 4 }]");
writeFileSync(at("plan.json"), JSON.stringify(PLAN));
const check = (rest, options) =>
  command(`check --rules rules.yaml ${rest}`, { cwd, exitCode: 1, ...options });
const numbers = (length) => Array.from({ length }, (_, index) => index);

await tenfold(1000, "recorded runs", (runs) => {
  writeRecording(at("otlp.jsonl"), otlpExport, { runs });
  writeRecording(at("chat.jsonl"), transcript, { runs });
  writeFileSync(at("otlp.jsonl.gz"), gzipSync(readFileSync(at("otlp.jsonl")), { level: 1 }));
  return {
    ...Object.fromEntries(
      REPORTERS.map((name) => [`check --reporter ${name}`, check(`chat.jsonl --reporter ${name}`)]),
    ),
    "check --plan": check("chat.jsonl --plan plan.json"),
    "check --compare": check("chat.jsonl --compare earlier.yaml"),
    "check, gzipped OTLP": check("otlp.jsonl.gz"),
    "mutate, on a tenth of them": command(
      `mutate chat.jsonl --rules rules.yaml --sample ${runs / 10} --min-caught 1%`,
      { cwd },
    ),
    "capture, the last run that fails": command(
      `capture chat.jsonl --rules rules.yaml --run run-${runs - 10}`,
      { cwd },
    ),
    inspect: command("inspect otlp.jsonl", { cwd }),
    "inspect --reporter json": command("inspect otlp.jsonl --reporter json", { cwd }),
  };
});

await tenfold(300, "trace files in a folder", (files) => {
  mkdirSync(at(`${files}`));
  for (const index of numbers(files)) writeFileSync(at(`${files}/${index}.json`), otlpExport(index));
  return { check: check(`${files}`) };
});

await tenfold(900, "calls in one run", (calls) => {
  const turns = numbers(calls / 3);
  const messages = turns.flatMap((index) => JSON.parse(transcript(index)).messages);
  writeFileSync(at("chat.jsonl"), JSON.stringify({ id: "long", messages }));
  const inOneTrace = (index) => otlpExport(index).replaceAll(/(?<="traceId":")\w+/g, "1".repeat(32));
  writeRecording(at("otlp.jsonl"), inOneTrace, { runs: turns.length });
  return {
    "check, a transcript": check("chat.jsonl"),
    "check, a trace": check("otlp.jsonl"),
    "check --reporter html, a trace": check("otlp.jsonl --reporter html"),
    inspect: command("inspect otlp.jsonl", { cwd }),
  };
});

const { startFakeSignoz } = await testSupport("fake-signoz");
await tenfold(100, "runs in a fake SigNoz, whose own time is included", async (runs) => {
  const signoz = await startFakeSignoz({ delayMs: () => 0 });
  for (const index of numbers(runs)) {
    const body = otlpExport(index, Date.now() - 3_600_000);
    const headers = { "content-type": "application/json" };
    await (await fetch(`${signoz.otlpUrl}/v1/traces`, { method: "POST", headers, body })).text();
  }
  await sleep(10);
  const options = { env: { ...process.env, ...signoz.env }, prints: new RegExp(`\\b${count(runs)} runs`) };
  return {
    "check --source signoz": check("--source signoz --service support", options),
    after: signoz.close,
  };
});
