// `demo --ui`: the dashboard over a store that the demos have filled.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { RULES_PATH, runScene, SCENES } from "../../../examples/flight-agent/agent.ts";
import { Warden } from "../../client/warden.ts";
import { Guard } from "../../guard/guard.ts";
import { Policy } from "../../guard/policy.ts";
import { readText } from "../../input/read-text.ts";
import type { Verdict } from "../../rules/finding.ts";
import { parseRuleFile } from "../../rules/rule-set.ts";
import type { Scene } from "../../server/dashboard.ts";
import { startServer } from "../../server/server.ts";
import { childEnvironment } from "../../settings/child-environment.ts";
import { dataFolder } from "../../settings/data-folder.ts";
import { loadSettings } from "../../settings/settings.ts";
import { openStore } from "../../store/open-store.ts";
import { inTerminal } from "../operating/prompt.ts";
import type { DemoOptions } from "./demos.ts";
import { run as runSupport } from "./support.ts";

const PACE_MS = 500;
const BUTTONS = [
  { id: "clean", label: "Start run" },
  { id: "drift", label: "Start run with drift" },
] as const;
const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

function openInBrowser(link: string): void {
  const [program, ...args] = OPENERS[process.platform] ?? ["xdg-open"];
  // With no browser to open, the printed link serves.
  spawn(program!, [...args, link], { stdio: "ignore", detached: true, env: childEnvironment() })
    .on("error", () => {})
    .unref();
}

/** Plays every scene once, and rejects each pause, so that there are runs to look at. */
async function fill(guard: Guard): Promise<void> {
  for (const scene of SCENES) {
    await runScene(new Warden(guard), scene, {
      onDecision({ approvalId }) {
        if (approvalId) void guard.operator.answer(approvalId, { verdict: "reject", by: "demo" });
      },
    });
  }
}

export async function run(options: DemoOptions): Promise<Verdict> {
  const { interrupt } = options;
  const verdict = await runSupport(options);
  if (interrupt.aborted) return verdict;

  // Made by hand, so that made-up runs stay out of the user's database, chat and model account.
  const data = dataFolder(undefined, loadSettings());
  const policy = new Policy({ rules: parseRuleFile(readText(RULES_PATH), "rules.yaml") });
  const guard = new Guard({ policy, store: await openStore({ data }) });
  await fill(guard);

  const plays: Promise<unknown>[] = [];
  const scenes = BUTTONS.map(({ id, label }): Scene => ({
    id,
    label,
    start: () =>
      new Promise((onStart, reject) => {
        plays.push(
          runScene(new Warden(guard), id, { onStart, paceMs: PACE_MS, signal: interrupt }).catch(reject),
        );
      }),
  }));
  // Tokens of its own, since this link goes onto a browser's command line.
  const newToken = (): { value: string } => ({ value: randomBytes(24).toString("base64url") });
  const tokens = { agent: newToken(), operator: newToken() };
  const server = await startServer({ guard, tokens, host: "127.0.0.1", port: 0, data, scenes });
  const link = `${server.url}/#token=${tokens.operator.value}`;
  console.log("\n━━ Those tests are in the dashboard, with runs of a scripted agent at a fake airline.\n");
  console.log(`Dashboard: ${link}\nPress Ctrl-C to end the demo and delete its data.`);
  if (inTerminal() && !process.env.CI) openInBrowser(link);

  if (!interrupt.aborted) await once(interrupt, "abort");
  await server.close();
  await Promise.all(plays);
  await guard.close();
  return verdict;
}
