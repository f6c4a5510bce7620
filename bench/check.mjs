// Times `spanwarden check` on 1 GB of JSON Lines, or on as many MB as are named: node bench/check.mjs 100
// The floor is a bare Node program that parses the same lines.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { CLI, describeCost, measureNode } from "./measure-command.mjs";
import { otlpExport, RULES, transcript, writeRecording } from "./recordings.mjs";
import { folder } from "./scratch.mjs";
import { count, times } from "./timing.mjs";

const AIRLINE_RUNS = path.join(import.meta.dirname, "../../shared/data/runs/airline.jsonl.gz");
const AIRLINE_RULES = path.join(import.meta.dirname, "../examples/airline/rules.yaml");

const FLOOR = `
import { createReadStream } from "node:fs";
let rest = "";
for await (const chunk of createReadStream("runs.jsonl", "utf8")) {
  const lines = (rest + chunk).split("\\n");
  rest = lines.pop();
  for (const line of lines) JSON.parse(line);
}`;

const megabytes = Number(process.argv[2] ?? 1000);
const cwd = folder();
writeFileSync(path.join(cwd, "rules.yaml"), RULES);
writeFileSync(path.join(cwd, "floor.mjs"), FLOOR);

async function compare(label, lineAt, rules, prints) {
  const runs = writeRecording(path.join(cwd, "runs.jsonl"), lineAt, { bytes: megabytes * 1e6 });
  const floor = await measureNode(["floor.mjs"], { cwd, runs: 1 });
  const ours = await measureNode([CLI, "check", "runs.jsonl", "--rules", rules], {
    cwd,
    runs: 1,
    exitCode: 1,
    prints: prints?.(runs),
  });
  console.log(`${label}, ${count(megabytes)} MB, ${count(runs)} runs: ${describeCost(ours)}`);
  console.log(
    `  parsing it: ${describeCost(floor)} (${times(ours.wall / floor.wall)} that time, ${times(ours.cpu / floor.cpu)} that CPU)`,
  );
}

const oneInTenFails = (runs) => new RegExp(`\\b${count(Math.ceil(runs / 10))} failed`);
await compare("Transcripts", transcript, "rules.yaml", oneInTenFails);
await compare("OTLP", otlpExport, "rules.yaml", oneInTenFails);
if (existsSync(AIRLINE_RUNS)) {
  const lines = gunzipSync(readFileSync(AIRLINE_RUNS)).toString().trimEnd().split("\n");
  await compare(
    "τ-bench's airline runs, repeated",
    (index) => `${lines[index % lines.length]}\n`,
    AIRLINE_RULES,
  );
} else {
  console.log(`τ-bench's airline runs are skipped: there is no ${AIRLINE_RUNS}.`);
}
