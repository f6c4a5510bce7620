import { existsSync } from "node:fs";
import path from "node:path";
import { parseSync } from "vite";
import { expect } from "vitest";
import { parseYaml } from "../../src/input/yaml.ts";
import { parsePlan } from "../../src/rules/plan.ts";
import { NO_RULES, parseRuleFile } from "../../src/rules/rule-set.ts";
import { settingsSchema } from "../../src/settings/settings.ts";
import { parseScenarios } from "../../src/testing/scenarios/load.ts";
import { ROOT } from "../support/cli.ts";
import { unknownUses, unknownWords } from "./commands.ts";
import { type Block, read } from "./pages.ts";
import { isInstalled, runShell, type Setting } from "./sandbox.ts";

/** What a block needs, beyond the default for its language. */
export interface Recipe extends Setting {
  /** It cannot run here, and this test file does the same. Its commands or its syntax are still checked. */
  coveredBy?: string;
  /** It runs nowhere in the tests, for this reason. Its commands are still checked. */
  notRun?: string;
  /** The block is what this script prints. */
  outputOf?: string;
  /** Code in the block's language that it takes for granted. */
  before?: string;
  after?: string;
  /** The script that runs a program, which is in `example.mjs` or `example.py`. */
  run?: string;
  /** Placeholders, and what takes their place. */
  swap?: Record<string, string>;
  /** The exit codes of the commands that are meant to fail. */
  exits?: number[];
  prints?: string | RegExp;
}

/** Benchmarks install their peers and take minutes, so they are only checked. */
const BENCHMARKS = /^((npm run bench|node bench\/).*\n)+$/;

async function run(script: string, recipe: Recipe) {
  const { output, exits } = await runShell(script, recipe);
  expect(exits, output).toEqual(recipe.exits ?? []);
  expect(output).toMatch(recipe.prints ?? "");
  return output;
}

/** The lines of a text, less what differs from run to run. */
function steadyLines(text: string) {
  return text
    .replaceAll(/\d+ ms|\b[\da-f]{16}\b|run-\w{12,}|\d{4}-\d\d-\d\d \d\d:\d\d:\d\d/g, "…")
    .split("\n")
    .map((line) => line.trim().replaceAll(/ +/g, " "))
    .filter((line) => line !== "" && !line.startsWith("$ "));
}

function fieldsOf(value: unknown, at = ""): string[] {
  if (typeof value !== "object" || value === null) return [`${at}: ${typeof value}`];
  return Object.entries(value).flatMap(([key, inner]) =>
    fieldsOf(inner, Array.isArray(value) ? `${at}[]` : `${at}.${key}`),
  );
}

async function checkOutput({ language, text }: Block, recipe: Recipe, script: string) {
  const output = await run(script, recipe);
  const parts = language === "json" ? (json: string) => fieldsOf(JSON.parse(json)) : steadyLines;
  const printed = parts(output);
  expect(
    parts(text).filter((part) => !printed.includes(part)),
    output,
  ).toEqual([]);
}

function checkWorkflowSteps(steps: { uses: string; with?: Record<string, string> }[]) {
  const { inputs } = parseYaml(read("action.yml"), "action.yml").value as { inputs: object };
  const given = steps.find((step) => step.uses.includes("/spanwarden@"))!.with!;
  expect(Object.keys(inputs)).toEqual(expect.arrayContaining(Object.keys(given)));
  expect(unknownWords(["test", ...(given.args?.split("\n") ?? [])])).toEqual([]);
}

/** Its keys say which loader a block is for. One that fits none is refused as settings. */
async function load({ page, text }: Block) {
  const field = parseYaml(text, page);
  const value = field.value as any;
  if (Array.isArray(value)) checkWorkflowSteps(value);
  else if (value.mcpServers)
    expect(Object.values<any>(value.mcpServers).flatMap(({ args }) => unknownWords(args))).toEqual([]);
  else if (value.steps) parsePlan(field);
  else if (value.scenario) await parseScenarios(text, page, true, NO_RULES);
  else if (value.assertions) await parseScenarios(`scenario: a\ninput: b\n${text}`, page, true, NO_RULES);
  else if (value.tools || value.failed_when || Array.isArray(value.rules)) parseRuleFile(text, page);
  else field.parseOrThrow(settingsSchema);
  field.throwProblems();
}

/** Of a fragment that cannot run, the imports from this package still can. */
async function checkFragment({ text }: Block) {
  expect(parseSync("example.ts", text).errors).toEqual([]);
  const imports = text.match(/^import \{.*"spanwarden.*$/gm);
  if (imports) await run("node example.mjs", { files: { "example.mjs": imports.join("\n") } });
}

/** Throws unless the block holds. Gives the name of a missing program, if that kept it from running. */
export async function checkBlock(written: Block, recipe: Recipe = {}) {
  const { language } = written;
  if (language === "sh") expect(unknownUses(written.text)).toEqual([]);
  if (recipe.coveredBy) expect(existsSync(path.join(ROOT, recipe.coveredBy)), recipe.coveredBy).toBe(true);
  const missing = recipe.needs?.find((program) => !isInstalled(program));
  if (missing) return missing;

  let { text } = written;
  for (const [from, to] of Object.entries(recipe.swap ?? {})) {
    expect(text).toContain(from);
    text = text.replaceAll(from, () => to);
  }
  const block = { ...written, text: [recipe.before, text, recipe.after].join("\n") };
  const withProgram = (file: string) => ({ ...recipe, files: { ...recipe.files, [file]: block.text } });
  const isScript = language === "js" || language === "ts";

  if (recipe.coveredBy || recipe.notRun || (language === "sh" && BENCHMARKS.test(text))) {
    if (isScript) await checkFragment(block);
    if (language === "sh") await run("bash -n example.sh", { files: { "example.sh": text } });
  } else if (recipe.outputOf) await checkOutput(block, recipe, recipe.outputOf);
  else if (language === "yaml" || language === "json") await load(block);
  else if (language === "sh") await run(block.text, recipe);
  else if (isScript || language === "python") {
    if (/(127\.0\.0\.1|localhost):\d|port: \d/.test(text))
      throw new Error("Swap the fixed port for the test's own.");
    await run(recipe.run ?? "node example.mjs", withProgram(isScript ? "example.mjs" : "example.py"));
  } else throw new Error("Nothing checks this block. Give it a recipe in test/docs/recipes.ts.");
  return undefined;
}
