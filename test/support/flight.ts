import path from "node:path";
import { onTestFinished, vi } from "vitest";
import { RULES_PATH, runScene, type Scene } from "../../dist/examples/flight-agent/agent.js";
import { Warden } from "../../dist/src/client/warden.js";
import { type GuardOptions, openGuard } from "../../dist/src/guard/open-guard.js";
import { project } from "./cli.ts";

export { RULES_PATH, runScene };

/** For the current test, these are the only variables that steer a guard. */
export function guardEnvironment(variables: Record<string, string> = {}) {
  for (const name of Object.keys(process.env)) {
    if (/^(SPANWARDEN_|SIGNOZ_|OTEL_)/.test(name)) vi.stubEnv(name, undefined);
  }
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** The built guard in this process, under the flight example's rules. */
export async function flightGuard(env: Record<string, string> = {}, options: GuardOptions = {}) {
  guardEnvironment(env);
  const { data = path.join(project(), "data") } = options;
  const guard = await openGuard({ rules: RULES_PATH, ...options, data });
  onTestFinished(() => guard.close());
  const warden = new Warden(guard);

  /** Answers the scene's pauses in turn, and rejects any further ones. */
  const play = (scene: Scene, ...verdicts: string[]) =>
    runScene(warden, scene, {
      onDecision({ decision, approvalId }) {
        if (decision !== "pause") return;
        void guard.operator.answer(approvalId!, {
          verdict: verdicts.shift() ?? "reject",
          note: "private note",
        });
      },
    });
  return { guard, warden, data, play };
}

/** The process warnings of the current test, which are then not printed. */
export function warnings() {
  const seen: string[] = [];
  const spy = vi
    .spyOn(process, "emitWarning")
    .mockImplementation((warning) => void seen.push(String(warning)));
  onTestFinished(() => spy.mockRestore());
  return seen;
}
