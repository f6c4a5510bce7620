// A guard in this process, on a real store, with a clock that the test moves.
import { onTestFinished } from "vitest";
import { Guard } from "../../src/guard/guard.ts";
import { Policy, type PolicyOptions } from "../../src/guard/policy.ts";
import { parseRuleFile } from "../../src/rules/rule-set.ts";
import { openStore } from "../../src/store/open-store.ts";
import { project } from "../support/cli.ts";

export const HOUR = 3_600_000;

export const TRAVEL_RULES = `
tools:
  search: { effect: read }
  hold: { effect: reversible, undo: { tool: release, args: '{"hold": result.id}' } }
  book: { effect: irreversible }
failed_when: text.startsWith("Error")
rules:
  - { id: ask, require: '!has(args.ask)', score: 40 }
  - { id: refuse, require: '!has(args.refuse)' }
  - { id: halt, require: '!has(args.halt)', score: 90 }
`;

interface BenchOptions extends Omit<PolicyOptions, "rules"> {
  rules?: string;
  plan?: object;
}

export async function bench({ rules, plan, ...policy }: BenchOptions = {}) {
  const data = project();
  const clock = { now: Date.UTC(2030, 0, 1) };
  const open = async (options: PolicyOptions = {}) => {
    const ruleSet = rules === undefined ? undefined : parseRuleFile(rules, "rules.yaml");
    const guard = new Guard({
      store: await openStore({ data }),
      policy: new Policy({ rules: ruleSet, ...policy, ...options }),
      clock: () => clock.now,
    });
    onTestFinished(() => guard.close());
    return guard;
  };
  const guard = await open();
  const { id } = await guard.startRun({ plan });
  const ask = (callId: string, tool: string, args: unknown = {}, attempt?: string) =>
    guard.decide(id, { callId, tool, args, attempt });
  const report = (callId: string, result: unknown = {}, more: object = {}) =>
    guard.recordResult(id, callId, { ok: true, result, ...more });
  return {
    guard,
    id,
    clock,
    open,
    ask,
    report,
    /** Makes a call that has to be allowed, and reports its success. */
    run: async (callId: string, tool: string, args: unknown = {}, result: unknown = {}, state?: unknown) => {
      const answer = await ask(callId, tool, args);
      if (answer.decision !== "allow")
        throw new Error(`${callId} got ${answer.decision}: ${answer.explanation}`);
      await report(callId, result, { state });
      return answer;
    },
    approve: ({ approvalId }: { approvalId?: string }) =>
      guard.operator.answer(approvalId!, { verdict: "approve" }),
    reject: ({ approvalId }: { approvalId?: string }) =>
      guard.operator.answer(approvalId!, { verdict: "reject" }),
    view: () => guard.getRun(id),
  };
}

export const rulesOf = ({ findings }: { findings: { rule: string }[] }) => findings.map(({ rule }) => rule);
