import { existsSync } from "node:fs";
import path from "node:path";
import { z } from "zod";
import { readText } from "../input/read-text.ts";
import { nameSchema } from "../input/schemas.ts";
import { parseYaml } from "../input/yaml.ts";
import { withholdFromChildren } from "./child-environment.ts";
import { type GuardSettings, guardSettings } from "./guard.ts";
import { modelSettings } from "./model.ts";
import { signozSettings } from "./signoz.ts";
import { testingSettings } from "./testing.ts";

export const SETTINGS_FILE = "spanwarden.yaml";

export const settingsSchema = z.strictObject({
  rules: nameSchema.optional().describe("The rule file for test, check, serve and proxy."),
  ...testingSettings,
  ...modelSettings,
  ...guardSettings,
  ...signozSettings,
});

export type Settings = z.infer<typeof settingsSchema> & {
  /** Paths in the settings are relative to their file; this makes one usable from the working folder. */
  resolvePath: (written: string) => string;
};

/** The settings with a guard's options laid over them, and its data folder resolved. */
export type ResolvedSettings = Settings & { guard: GuardSettings & { data: string } };

/** Reads the given file, else `spanwarden.yaml` in the working folder if there is one. */
export function loadSettings(file?: string): Settings {
  const source = file ?? SETTINGS_FILE;
  const text = file === undefined && !existsSync(source) ? "" : readText(source);
  const written = parseYaml(text, source).parseOrThrow(settingsSchema);
  if (written.model?.key_env) withholdFromChildren(written.model.key_env);
  return {
    ...written,
    resolvePath: (name) => (path.isAbsolute(name) ? name : path.join(path.dirname(source), name)),
  };
}
