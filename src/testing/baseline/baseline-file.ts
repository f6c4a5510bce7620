// A baseline is JSON with a scenario to a line, in order of name, so that its diffs and merges stay small.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { z } from "zod";
import { InputError } from "../../input/input-error.ts";
import { readText, unreadable } from "../../input/read-text.ts";
import { parseYaml } from "../../input/yaml.ts";
import { addTo } from "../../run/lists.ts";
import { isRecord, parseResult } from "../../run/values.ts";
import type { Material } from "../material.ts";
import { passesAmong, type Result } from "../result.ts";

const VERSION = 1;
/** Enough for any test's power here, and it keeps the exact test quick. */
const MOST_SAMPLES = 30;

const samples = z.array(z.number().min(0)).max(MOST_SAMPLES).default([]);

const entrySchema = z
  .object({
    name: z.string(),
    /** The scenario's file, from the baseline's folder. */
    file: z.string(),
    verdict: z.enum(["pass", "fail", "inconclusive"]),
    passes: z.number().int().min(0),
    attempts: z.number().int().min(1).max(1000),
    /** Each sequence of tools that an attempt ran, the commonest first. */
    sequences: z.array(z.array(z.string())).default([]),
    tokens: samples,
    cost: samples,
    durationMs: samples,
  })
  .refine(({ passes, attempts }) => passes <= attempts, "There are more passes than attempts.");

const baselineSchema = z.object({
  version: z.literal(
    VERSION,
    `This is not a baseline of version ${VERSION}. Save a new one, under another name.`,
  ),
  scenarios: z.array(entrySchema),
});

export type Entry = z.infer<typeof entrySchema>;

export function readBaseline(file: string): Entry[] {
  const text = readText(file);
  const value = parseResult(text);
  const parsed = baselineSchema.safeParse(value);
  if (parsed.success) return parsed.data.scenarios;
  if (/^<{7} /m.test(text))
    throw new InputError([{ place: { file }, message: "has a merge conflict. Keep either side's lines." }]);
  if (!isRecord(value) && !text.startsWith("{"))
    throw new InputError([{ place: { file }, message: "is not a baseline. Name another file." }]);
  // The slower parser knows where the fault is.
  return parseYaml(text, file).parseOrThrow(baselineSchema).scenarios;
}

export function writeBaseline(file: string, entries: readonly Entry[]): void {
  const lines = entries
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .map((entry) => Object.entries(entry).filter(([, value]) => !Array.isArray(value) || value.length > 0))
    .map((fields) => `  ${JSON.stringify(Object.fromEntries(fields))}`);
  const draft = `${file}.${process.pid}.tmp`;
  try {
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(draft, `{"version":${VERSION},"scenarios":[\n${lines.join(",\n")}\n]}\n`);
    renameSync(draft, file);
  } catch (error) {
    throw unreadable(file, error);
  }
}

/** An attempt that was cut short, or not wholly traced, would pass for a cheap one, so it gives no sample. */
export function entryOf(result: Result, materials: readonly Material[], file: string): Entry {
  const { name, verdict, attempts = [result] } = result;
  const sequences = new Map<string, string[][]>();
  for (const { run, doubt } of materials) {
    if (doubt || run.gaps.some(({ missing }) => missing !== "models")) continue;
    const tools = run.toolCalls.map(({ tool }) => tool);
    addTo(sequences, JSON.stringify(tools), tools);
  }
  const replied = attempts.filter(({ reply }) => reply !== undefined);
  const samplesOf = (measure: "tokens" | "cost" | "durationMs"): number[] =>
    replied
      .flatMap((attempt) => attempt[measure] ?? [])
      .slice(0, MOST_SAMPLES)
      .map((amount) => (Number.isInteger(amount) ? amount : Number(amount.toPrecision(4))))
      .sort((a, b) => a - b);
  return {
    name,
    file,
    verdict,
    passes: passesAmong(attempts),
    attempts: attempts.length,
    sequences: [...sequences]
      .sort(([a, aTimes], [b, bTimes]) => bTimes.length - aTimes.length || (a < b ? -1 : 1))
      .slice(0, MOST_SAMPLES)
      .map(([, [tools]]) => tools!),
    tokens: samplesOf("tokens"),
    cost: samplesOf("cost"),
    durationMs: samplesOf("durationMs"),
  };
}
