import { existsSync } from "node:fs";
import { InputError } from "../../input/input-error.ts";
import { loadSettings, type Settings } from "../../settings/settings.ts";
import { findConnection, requireConnection } from "../../signoz/connection.ts";
import { plural } from "../reporters/text.ts";
import {
  createAgent,
  DEFAULT_FOLDER,
  DEFAULT_TIMEOUT_SECONDS,
  numberFrom,
  scenarioPaths,
  targetOf,
  type TestFlags,
} from "../run-tests.ts";
import { loadScenarios, type Scenario } from "../scenarios/load.ts";
import { loadSharedRules } from "../shared-rules.ts";
import { Inbox } from "../spans/inbox.ts";
import { openSource } from "../spans/open-source.ts";
import { agentChecks } from "./agent-checks.ts";
import { broken, type Check, limited, ok } from "./check.ts";

const FALLBACK_INPUT = "Hello. What can you do?";

export interface DoctorFlags extends Omit<TestFlags, "judge" | "reporter"> {
  input?: string;
  /** False under `--no-agent`. */
  agent: boolean;
}

async function scenariosOf(flags: DoctorFlags, settings: Settings): Promise<Scenario[]> {
  const rules = loadSharedRules(flags.rules, settings);
  const named = settings.scenarios !== undefined || existsSync(settings.resolvePath(DEFAULT_FOLDER));
  return named ? loadScenarios(scenarioPaths([], settings), rules) : [];
}

/** Every check in turn. It stops where a broken hop would make the rest meaningless. */
export async function* diagnose(flags: DoctorFlags, waitMs: number): AsyncGenerator<Check> {
  const settings = loadSettings(flags.config);
  const timeoutMs = (numberFrom(settings, "timeout", flags.timeout) ?? DEFAULT_TIMEOUT_SECONDS) * 1000;
  const otlpPort = numberFrom(settings, "otlp_port", flags.otlpPort);
  const otlpGrpcPort = numberFrom(settings, "otlp_grpc_port", flags.otlpGrpcPort);
  const hasAgent = flags.agent && (flags.agentUrl ?? flags.agentCommand ?? settings.agent) !== undefined;
  const target = hasAgent ? targetOf(flags, settings) : undefined;
  const scenarios = await scenariosOf(flags, settings);
  if (scenarios.length > 0)
    yield ok("Scenarios", `${plural(scenarios.length, "scenario")} loaded, with their rules`);

  const kind = flags.source ?? settings.source ?? (findConnection(settings.signoz) ? "signoz" : "receiver");
  if (kind === "signoz") {
    const { signozChecks } = await import("./signoz-checks.ts");
    let works = true;
    for await (const check of signozChecks(requireConnection(settings.signoz), waitMs)) {
      works &&= check.status !== "broken";
      yield check;
    }
    if (!works) return;
  }

  if (kind === "receiver" || target) {
    const inbox = new Inbox();
    const startsAgent = target !== undefined && "command" in target;
    const choice = { kind, otlpPort, otlpGrpcPort, startsAgent, needed: true };
    const source = await openSource(inbox, settings, choice).catch((error: unknown) =>
      error instanceof InputError && kind === "receiver" ? error : Promise.reject(error),
    );
    if (source instanceof InputError) {
      return yield broken("Receiver", { cause: "It cannot listen.", cure: source.message });
    }
    if (kind === "receiver") yield ok("Receiver", "the embedded receiver can listen");
    if (target) {
      const agent = await createAgent(target, settings, source).catch(async (error: unknown) => {
        await source.close();
        throw error;
      });
      const input = flags.input ?? scenarios[0]?.input ?? FALLBACK_INPUT;
      return yield* agentChecks({ agent, inbox, source, timeoutMs }, input);
    }
    await source.close();
  }
  if (flags.agent) {
    const cure = 'Give --agent-url or --agent-command, or set "agent" in the settings.';
    yield limited("Agent", { cause: "None is named, so none was checked.", cure });
  }
}
