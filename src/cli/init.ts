import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { z } from "zod";
import { unreadable } from "../input/read-text.ts";
import { ruleFileSchema, ruleSchema } from "../rules/rule-schema.ts";
import { SETTINGS_FILE, settingsSchema } from "../settings/settings.ts";
import { scenarioSchema } from "../testing/scenarios/schema.ts";
import { examplePath } from "./examples.ts";

/** The settings come last, since they mark the folder as set up. */
const STARTER_FILES = ["starter-agent.mjs", "rules.yaml", "scenarios/refund.yaml", SETTINGS_FILE];

function editorSchemas(): [name: string, content: string][] {
  const scenario = scenarioSchema(ruleSchema);
  const schemas = {
    settings: settingsSchema,
    rules: ruleFileSchema,
    scenario: z.union([scenario, z.array(scenario)]),
  };
  return Object.entries(schemas).map(([name, schema]) => [
    `spanwarden-schemas/${name}.json`,
    `${JSON.stringify(z.toJSONSchema(schema, { io: "input", target: "draft-7", reused: "ref" }), null, 2)}\n`,
  ]);
}

/** False when the file was there already. */
function create(file: string, content: string): boolean {
  mkdirSync(path.dirname(file), { recursive: true });
  try {
    writeFileSync(file, content, { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}

/** The data folder holds the judge's cache and the guard's runs, which do not belong in git. */
function ignoreDataFolder(file: string): boolean {
  const text = existsSync(file) ? readFileSync(file, "utf8") : "";
  if (/^\uFEFF?\/?\.spanwarden\/?\s*$/m.test(text)) return false;
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  appendFileSync(file, `${text === "" || text.endsWith("\n") ? "" : newline}.spanwarden/${newline}`);
  return true;
}

export function init(folder: string): void {
  // In a project that is set up, a starter scenario would join its suite and fail against its agent.
  const isSetUp = existsSync(path.join(folder, SETTINGS_FILE));
  const starter = (isSetUp ? [] : STARTER_FILES).map(
    (name) => [name, readFileSync(examplePath(`starter/${name}`), "utf8")] as const,
  );
  let file = folder;
  try {
    for (const [name, content] of [...editorSchemas(), ...starter]) {
      file = path.join(folder, name);
      console.log(create(file, content) ? `  created  ${file}` : `  kept     ${file} (already there)`);
    }
    file = path.join(folder, ".gitignore");
    if (ignoreDataFolder(file)) console.log(`  added    .spanwarden/ to ${file}`);
  } catch (error) {
    throw unreadable(file, error);
  }
  console.log(
    isSetUp
      ? `\n${SETTINGS_FILE} is already there, so no starter files were written.`
      : `\nRun "spanwarden test"${folder === "." ? "" : ` in ${folder}`}. Then name your own agent in ${SETTINGS_FILE}.`,
  );
}
