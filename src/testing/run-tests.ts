import { existsSync } from "node:fs";
import type { z } from "zod";
import { Field } from "../input/field.ts";
import { InputError } from "../input/input-error.ts";
import { dataFolder } from "../settings/data-folder.ts";
import { loadSettings, type Settings } from "../settings/settings.ts";
import { testingNumbers } from "../settings/testing.ts";
import type { Agent } from "./agents/agent.ts";
import type { BaselineFlags } from "./baseline/baselines.ts";
import { Recorder } from "./history/recorder.ts";
import { chooseReporters, Report } from "./reporters/report.ts";
import type { Reporter } from "./reporters/reporter.ts";
import { loadScenarios, partsOf } from "./scenarios/load.ts";
import { type Selection, selectScenarios } from "./scenarios/select.ts";
import { loadSharedRules } from "./shared-rules.ts";
import { Inbox } from "./spans/inbox.ts";
import { openSource } from "./spans/open-source.ts";
import type { SpanSource } from "./spans/span-source.ts";
import { runSuite } from "./suite.ts";
import type { Summary } from "./summary.ts";

export const DEFAULT_FOLDER = "scenarios";
const DEFAULT_CONCURRENCY = 4;
export const DEFAULT_TIMEOUT_SECONDS = 60;

/** The flags of `spanwarden test`, as they were typed. */
export interface TestFlags extends Selection, BaselineFlags {
  config?: string;
  data?: string;
  agentUrl?: string;
  agentCommand?: string;
  rules?: string;
  source?: Settings["source"];
  otlpPort?: string;
  otlpGrpcPort?: string;
  concurrency?: string;
  timeout?: string;
  settle?: string;
  repeat?: string;
  regrade?: boolean;
  watch?: boolean;
  watchPath?: string[];
  judge: boolean;
  reporter?: string[];
}

type Target = { url: string } | { command: string; cwd: string };

export function parseFlag<Value>(flag: string, typed: string | undefined, schema: z.ZodType<Value>): Value {
  return new Field(typed, { problems: [], locate: () => ({ file: flag }) }).parseOrThrow(schema);
}

/** A flag's number, else the setting's. */
export function numberFrom(
  settings: Settings,
  key: keyof typeof testingNumbers,
  typed: string | undefined,
): number | undefined {
  return parseFlag(`--${key.replaceAll("_", "-")}`, typed, testingNumbers[key]) ?? settings[key];
}

/** `onTable` hears of each CSV file that the scenarios were made from. */
export async function runTests(
  paths: string[],
  flags: TestFlags,
  interrupt: AbortSignal,
  onTable?: (file: string) => void,
): Promise<Summary> {
  const settings = loadSettings(flags.config);
  const numberOf = numberFrom.bind(undefined, settings);
  const concurrency = numberOf("concurrency", flags.concurrency) ?? DEFAULT_CONCURRENCY;
  const timeoutMs = (numberOf("timeout", flags.timeout) ?? DEFAULT_TIMEOUT_SECONDS) * 1000;
  const settle = numberOf("settle", flags.settle);
  const repeat = numberOf("repeat", flags.repeat);
  const otlpPort = numberOf("otlp_port", flags.otlpPort);
  const otlpGrpcPort = numberOf("otlp_grpc_port", flags.otlpGrpcPort);
  const reporters = chooseReporters(flags.reporter, [
    ...paths,
    flags.rules,
    flags.config,
    flags.baseline,
    flags.saveBaseline,
  ]);
  const all = await loadScenarios(scenarioPaths(paths, settings), loadSharedRules(flags.rules, settings));
  const scenarios = selectScenarios(all, flags);
  for (const { table } of all) if (table) onTable?.(table);
  const parts = scenarios.flatMap(partsOf);
  const judged = flags.judge && parts.some(({ outputChecks }) => outputChecks.some((c) => "criterion" in c));
  const judge = judged ? (await import("./judge.ts")).createJudge(settings) : undefined;
  const baselines =
    (flags.baseline ?? flags.saveBaseline) === undefined
      ? undefined
      : new (await import("./baseline/baselines.ts")).Baselines(flags);
  const data = dataFolder(flags.data, settings);
  const { prices } = settings;
  const openReport = (agent: string, ...listeners: Reporter[]): Promise<Report> =>
    Report.open(
      reporters,
      { command: "test", total: scenarios.length, agent },
      ...listeners,
      ...(baselines ? [baselines] : []),
    );
  const conclude = async (report: Report): Promise<Summary> => {
    const summary = await report.end(interrupt.aborted, baselines?.compare());
    baselines?.save(all, interrupt.aborted);
    return summary;
  };

  if (flags.regrade) {
    const recordings = await (await import("./history/latest.ts")).latestRecordings(data, prices);
    const report = await openReport(`the results recorded in ${data}`);
    await (await import("./regrade.ts")).regradeSuite(scenarios, recordings, judge, report, interrupt);
    return conclude(report);
  }

  const target = targetOf(flags, settings);
  const kind = flags.source ?? settings.source;
  if (kind === "signoz" || process.env.SIGNOZ_URL || settings.signoz?.url) {
    reporters.push((await import("./signoz/results-reporter.ts")).RESULTS_TO_SIGNOZ);
  }

  const inbox = new Inbox();
  const source = await openSource(inbox, settings, {
    kind,
    interrupt,
    otlpPort,
    otlpGrpcPort,
    startsAgent: "command" in target,
    needed: parts.some(({ rules }) => rules.rules.length > 0),
  });
  let agent: Agent;
  let report: Report;
  try {
    agent = await createAgent(target, settings, source);
    report = await openReport(agent.label, new Recorder(data));
  } catch (error) {
    await source.close();
    throw error;
  }
  const settleMs = settle === undefined ? undefined : settle * 1000;
  const harness = { agent, inbox, source, judge, timeoutMs, settleMs, prices };
  await runSuite(scenarios, harness, report, { concurrency, repeat, interrupt });
  return conclude(report);
}

export function scenarioPaths(given: string[], { scenarios, resolvePath }: Settings): string[] {
  if (given.length > 0) return given;
  if (scenarios !== undefined) return [scenarios].flat().map(resolvePath);
  const folder = resolvePath(DEFAULT_FOLDER);
  if (existsSync(folder)) return [folder];
  throw new InputError(
    `There is nothing to run. Name scenario files or folders, put them in ${folder}/, or run "spanwarden init".`,
  );
}

export function targetOf(
  { agentUrl, agentCommand }: Pick<TestFlags, "agentUrl" | "agentCommand">,
  { agent, resolvePath }: Settings,
): Target {
  const flagged = agentUrl !== undefined || agentCommand !== undefined;
  const { url, command } = flagged ? { url: agentUrl, command: agentCommand } : (agent ?? {});
  if (url && command) throw new InputError("Give the agent's URL or its command, not both.");
  if (url) return { url };
  if (command?.trim()) return { command, cwd: flagged ? "." : resolvePath(".") };
  throw new InputError(
    'Name the agent: give --agent-url or --agent-command, or set "agent" in the settings.',
  );
}

export async function createAgent(
  target: Target,
  { agent = {} }: Settings,
  source: SpanSource,
): Promise<Agent> {
  if ("url" in target) return (await import("./agents/http-agent.ts")).createHttpAgent(target.url, agent);
  const { createCommandAgent } = await import("./agents/command-agent.ts");
  return createCommandAgent(target.command, { cwd: target.cwd, settings: agent, source });
}
