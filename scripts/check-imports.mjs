// Holds src/ to the import table in docs/development.md.
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";

const base = ["run", "input"];
const outside = ["settings", "llm", "signoz", "store", "telemetry"];
const core = [...base, "rules", "traces", ...outside];

/** Folders that are not listed (server, adapters, cli) may import anything. */
const mayImport = {
  run: [],
  input: [],
  rules: base,
  traces: base,
  ...Object.fromEntries(outside.map((folder) => [folder, [...base, "traces"]])),
  testing: core,
  guard: core,
  client: [...base, "rules", "guard"],
};
const pure = new Set(["run", "rules"]);

const root = process.argv[2] ?? "src";
const faults = [];
for (const file of readdirSync(root, { recursive: true, encoding: "utf8" }).filter((name) =>
  name.endsWith(".ts"),
)) {
  const [folder] = file.split(path.sep);
  if (!(folder in mayImport)) continue;
  const source = readFileSync(path.join(root, file), "utf8");
  for (const [, target] of source.matchAll(/(?:\bfrom|\bimport)\s*\(?\s*"([^"]+)"/g)) {
    if (pure.has(folder) && (target.startsWith("node:") || target.endsWith("/read-text.ts"))) {
      faults.push(`${file}: ${folder}/ does no I/O, so it may not import ${target}`);
    }
    if (!target.startsWith(".")) continue;
    const [other] = path.join(path.dirname(file), target).split(path.sep);
    if (other !== folder && !mayImport[folder].includes(other)) {
      faults.push(`${file}: ${folder}/ may not import ${other}`);
    }
  }
}
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
