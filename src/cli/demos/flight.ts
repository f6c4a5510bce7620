import type { Verdict } from "../../rules/finding.ts";
import { RULES_PATH, runScene } from "../../../examples/flight-agent/agent.ts";
import type { Choice } from "../../../examples/flight-agent/scripted-chooser.ts";
import type { CallAnswer } from "../../guard/answers.ts";
import { Warden } from "../../client/warden.ts";
import type { Guard } from "../../guard/guard.ts";
import { openGuard } from "../../guard/open-guard.ts";
import { formatMoney } from "../../rules/plan-rules.ts";
import { MARKS } from "../../testing/reporters/text.ts";
import { block } from "../operating/layout.ts";
import { choose, inTerminal } from "../operating/prompt.ts";
import { showApproval } from "../operating/show-waiting.ts";
import type { DemoOptions } from "./demos.ts";
import { type Act, ACTS, type Played, review } from "./flight-acts.ts";

const TERMINAL_PACE_MS = 250;

function narrate({ decision, score, explanation }: CallAnswer, { tool, args }: Choice): void {
  const { flight, hotel, price, card } = args as Record<string, string | undefined>;
  const about = [flight ?? hotel, price && formatMoney(Number(price), "USD"), card]
    .filter(Boolean)
    .join(", ");
  console.log(`  ${String(score).padStart(3)}  ${decision.padEnd(10)}${tool.padEnd(17)}${about}`.trimEnd());
  if (decision === "allow" || decision === "pause") return;
  console.log(`\n${block("The agent is told", [["", explanation!.split("\n")]])}\n`);
}

/** Gives `undefined` if the person has left. */
async function verdictOn(guard: Guard, interrupt: AbortSignal): Promise<"approve" | "reject" | undefined> {
  const [approval] = (await guard.operator.inbox()).approvals;
  console.log(`\n${showApproval(approval!)}\n`);
  if (inTerminal()) return (await choose(["approve", "reject"], interrupt))?.choice;
  console.log("There is no terminal to ask in, so the demo rejects it.");
  return "reject";
}

async function play(guard: Guard, { scene }: Act, interrupt: AbortSignal): Promise<Played | undefined> {
  const left = new AbortController();
  const signal = AbortSignal.any([interrupt, left.signal]);
  const answer = async (approvalId: string): Promise<void> => {
    const verdict = await verdictOn(guard, signal);
    if (!verdict) return left.abort();
    console.log();
    await guard.operator.answer(approvalId, { verdict, by: "demo" });
  };
  let answering: Promise<void> | undefined;
  try {
    return await runScene(new Warden(guard), scene, {
      signal,
      paceMs: inTerminal() ? TERMINAL_PACE_MS : 0,
      onDecision(given, choice) {
        narrate(given, choice);
        if (given.approvalId) (answering = answer(given.approvalId)).catch(() => left.abort());
      },
    });
  } catch (error) {
    if (!signal.aborted) throw error;
    await answering;
    return undefined;
  }
}

export async function run({ interrupt }: DemoOptions): Promise<Verdict> {
  console.log("The agent's choices are scripted and the airline is fake. The guard and its store are real.");
  // Made-up runs stay out of the user's database, chat and model account. Their OTLP endpoint is used.
  for (const name of Object.keys(process.env))
    if (/^(?:SPANWARDEN_|SIGNOZ_URL$)/.test(name)) delete process.env[name];
  const guard = await openGuard({ rules: RULES_PATH, data: "data" });
  const reviews = [];
  try {
    for (const act of ACTS) {
      console.log(`\n━━ ${act.title}. ${act.story}\n`);
      const played = await play(guard, act, interrupt);
      if (!played) return "inconclusive";
      reviews.push(review(act, played));
    }
  } finally {
    await guard.close();
  }
  console.log("\n━━ What this showed\n");
  for (const { verdict, line } of reviews) console.log(`  ${MARKS[verdict]} ${line}`);
  console.log('\nTo guard your own agent, start with "createWarden" or "spanwarden serve".');
  return reviews.every(({ verdict }) => verdict === "pass") ? "pass" : "fail";
}
