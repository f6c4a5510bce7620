import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/cli.ts";

const { exports } = JSON.parse(readFileSync(path.join(ROOT, "package.json"), "utf8"));
const require = createRequire(path.join(ROOT, "package.json"));

test("the public exports change only on purpose", () => {
  const entries = Object.keys(exports).filter((entry) => entry !== "./package.json");
  const names = entries.map(
    (entry) =>
      `${entry}: ${Object.keys(require(`spanwarden${entry.slice(1)}`))
        .sort()
        .join(" ")}`,
  );
  expect(names).toEqual([
    ".: GuardError InputError Refusal ToolFailure createWarden",
    "./ai: guarded",
    "./langchain: guarded",
    "./openai-agents: guarded",
    "./test: assertRun checkRun matchers recordRun runFromFile runFromMessages runFromSpans",
  ]);
});
