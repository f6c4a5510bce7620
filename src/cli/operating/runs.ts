import { z } from "zod";
import type { Signature } from "../../guard/requests.ts";
import type { RunSummary } from "../../guard/views.ts";
import { Field } from "../../input/field.ts";
import { InputError } from "../../input/input-error.ts";
import { quotable } from "../../input/schemas.ts";
import { parseResult } from "../../run/values.ts";
import { plural, printable } from "../../testing/reporters/text.ts";
import { atDesk, type Desk, signatureOf } from "./desk.ts";
import { jsonLine } from "./layout.ts";
import type { GuardFlags, ReporterFlags } from "./options.ts";
import { showFigures, showRun, showRuns } from "./show-runs.ts";

const PAGE = 200;
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const limitFlag = z.object({ "--limit": quotable(z.number().int().min(1)) });

export interface RunsFlags extends GuardFlags, ReporterFlags, Signature {
  status?: string;
  agent?: string;
  limit?: string;
  succeeded?: boolean;
  failed?: boolean;
  result?: string;
  checkpoint?: string;
  olderThan?: string;
}

/** Gives what to print, for programs and for people. */
type Action = (desk: Desk, args: string[], flags: RunsFlags) => Promise<[unknown, string] | undefined>;

const ACTIONS = {
  async list({ operator }, _, { status, agent, limit }) {
    const { "--limit": most } = new Field({ "--limit": limit }).parseOrThrow(limitFlag);
    const runs: RunSummary[] = [];
    let after: string | undefined;
    do {
      const page = await operator.listRuns({
        status,
        agent,
        after,
        limit: Math.min(PAGE, most - runs.length),
      });
      runs.push(...page.runs);
      after = page.next ?? undefined;
    } while (after && runs.length < most);
    return [
      { runs, more: after !== undefined },
      showRuns(runs) + (after ? "\nThere are more. Raise --limit to see them." : ""),
    ];
  },

  async show(desk, [runId]) {
    const run = await desk.getRun(runId!);
    return [run, showRun(run)];
  },

  async export({ operator }, [runId]) {
    for (let from = 0; ; from += PAGE) {
      const entries = await operator.readJournal(runId!, from, PAGE);
      for (const { cursor: _, ...entry } of entries) console.log(jsonLine(entry));
      if (entries.length < PAGE) return undefined;
    }
  },

  async figures({ operator }) {
    const figures = await operator.figures();
    return [figures, showFigures(figures)];
  },

  async settle({ operator }, [runId, callId], flags) {
    const { succeeded: ok = false, failed, result } = flags;
    if (!ok && !failed) throw new InputError("Say how it ended, with --succeeded or --failed.");
    const answer = await operator.settle(runId!, callId!, {
      ok,
      result: parseResult(result),
      ...signatureOf(flags),
    });
    return [answer, `Settled as ${ok ? "succeeded" : "failed"}.`];
  },

  async rollback({ operator }, [runId], flags) {
    const restored = await operator.rollBack(runId!, { checkpoint: flags.checkpoint, ...signatureOf(flags) });
    const undos = restored.undo.map(({ tool }) => tool).join(", ");
    const owed = undos && ` Before its next call, the agent has to run: ${undos}.`;
    return [restored, printable(`Rolled back to checkpoint ${restored.checkpoint}.${owed}`)];
  },

  async stop({ operator }, [runId], flags) {
    const run = await operator.stop(runId!, signatureOf(flags));
    return [run, printable(`Run ${run.id} is ${run.status}.`)];
  },

  async prune({ operator }, _, { olderThan }) {
    const [, amount, unit] = /^(\d+(?:\.\d+)?)([smhd])$/.exec(olderThan!) ?? [];
    if (!unit) throw new InputError("--older-than takes a number and a unit (s, m, h or d), such as 30d.");
    const pruned = await operator.prune(Date.now() - Number(amount) * UNIT_MS[unit]!);
    return [{ pruned }, `Deleted ${plural(pruned, "run")}.`];
  },
} satisfies Record<string, Action>;

export type RunsAction = keyof typeof ACTIONS;

export function runs(action: RunsAction, args: string[], flags: RunsFlags): Promise<void> {
  return atDesk(flags, async (desk) => {
    const report = await ACTIONS[action](desk, args, flags);
    if (report) console.log(flags.reporter === "json" ? jsonLine(report[0]) : report[1]);
  });
}
