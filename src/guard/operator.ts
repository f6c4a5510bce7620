import { setImmediate as nextTurn } from "node:timers/promises";
import { z } from "zod";
import type { Entry, RunQuery, RunRow, Store } from "../store/store.ts";
import { type Restored, restored, type ResultAnswer } from "./answers.ts";
import type { JournalEntry } from "./events.ts";
import { type Figures, figuresFrom } from "./figures.ts";
import { GuardError } from "./guard-error.ts";
import { fromStore, type Journal } from "./journal.ts";
import * as requests from "./requests.ts";
import { parseRequest } from "./requests.ts";
import { answerApproval } from "./steps/approvals.ts";
import { stopByOperator } from "./steps/ending.ts";
import { recordOutcome } from "./steps/outcomes.ts";
import { operatorTarget, rollBackByOperator } from "./steps/recovery.ts";
import { type RunSummary, runSummary } from "./views.ts";
import {
  type ApprovalView,
  approvalView,
  type RollbackEffects,
  rollbackEffects,
  type UnsettledView,
  unsettledViews,
} from "./waiting.ts";

const DEFAULT_PAGE = 100;
const WAITING_PAGE = 500;

export const previewQuery = requests.rollbackRequest.pick({ checkpoint: true });

export const pruneRequest = z.strictObject({
  olderThanSeconds: z.number().min(0).describe("Counted back from the server's own clock."),
});

export interface PlacedEntry extends JournalEntry, Omit<Entry, "body"> {}

export interface Inbox {
  /** Oldest first. */
  approvals: ApprovalView[];
  unsettled: UnsettledView[];
}

function placed({ body, ...place }: Entry): PlacedEntry {
  // Whoever knows a call's `attempt` can be given its `allow` a second time.
  const entry = JSON.parse(body) as JournalEntry;
  for (const event of entry.events) if ("attempt" in event) delete event.attempt;
  return { ...place, ...entry };
}

/** What people may ask of a guard. None of it needs the rule file. */
export class Operator {
  readonly #store: Store;
  readonly #journal: Journal;

  constructor(store: Store, journal: Journal) {
    this.#store = store;
    this.#journal = journal;
  }

  async answer(approvalId: string, body: unknown): Promise<RunSummary> {
    const request = parseRequest(requests.approvalRequest, body);
    const runId = await fromStore(this.#store.runOfApproval(approvalId));
    if (runId === undefined) throw new GuardError("not_found", `There is no approval "${approvalId}".`);
    return this.#journal.run(runId, (draft) => {
      answerApproval(draft, approvalId, request);
      return runSummary(draft.state);
    });
  }

  /** Says how a call of unknown outcome, or an undo, ended. */
  async settle(runId: string, callId: string, body: unknown): Promise<ResultAnswer> {
    const { ok, result, ...signature } = parseRequest(requests.settleRequest, body);
    return this.#journal.run(runId, (draft) => recordOutcome(draft, callId, { ok, result }, signature));
  }

  async rollBack(runId: string, body: unknown): Promise<Restored> {
    const request = parseRequest(requests.rollbackRequest, body);
    return this.#journal.run(runId, (draft) => {
      rollBackByOperator(draft, request);
      return restored(draft.state, draft.state.recoveries.at(-1)!);
    });
  }

  /** What a rollback to this checkpoint would take back, and what it would leave. */
  previewRollback(runId: string, query: unknown): Promise<RollbackEffects> {
    const { checkpoint } = parseRequest(previewQuery, query);
    return this.#journal.run(runId, ({ state }) => rollbackEffects(state, operatorTarget(state, checkpoint)));
  }

  async stop(runId: string, body: unknown): Promise<RunSummary> {
    const signature = parseRequest(requests.stopRequest, body);
    return this.#journal.run(runId, (draft) => {
      stopByOperator(draft, signature);
      return runSummary(draft.state);
    });
  }

  /** Everything that waits for a person. Reading it also applies any expiry that is due. */
  async inbox(): Promise<Inbox> {
    const inbox: Inbox = { approvals: [], unsettled: [] };
    for await (const { id } of this.#waitingRuns()) {
      await this.#journal.run(id, ({ state }) => {
        inbox.approvals.push(...state.pendingApprovals.map((approval) => approvalView(state, approval)));
        inbox.unsettled.push(...unsettledViews(state));
      });
      // However long the queue is, agents' calls get their turn.
      await nextTurn();
    }
    inbox.approvals.sort((a, b) => a.askedAt - b.askedAt);
    inbox.unsettled.sort((a, b) => a.since - b.since);
    return inbox;
  }

  /** An expiry takes effect when its run is next used. This uses the runs that nobody else does. */
  async expireApprovals(): Promise<void> {
    for await (const { id, summary } of this.#waitingRuns()) {
      const { expiresAt } = JSON.parse(summary) as RunSummary;
      if (expiresAt !== null && expiresAt <= Date.now()) await this.#journal.run(id, () => {});
    }
  }

  /** Newest first. `next` is the `after` of the following page. */
  async listRuns(query: unknown): Promise<{ runs: RunSummary[]; next: string | null }> {
    const { after, limit = DEFAULT_PAGE, ...filter } = parseRequest(requests.runsQuery, query);
    const from =
      after === undefined
        ? undefined
        : { startedAt: parseInt(after), id: after.slice(after.indexOf(":") + 1) };
    const rows = await fromStore(this.#store.listRuns({ ...filter, after: from, limit: limit + 1 }));
    const last = rows.length > limit ? rows[limit - 1] : undefined;
    return {
      runs: rows.slice(0, limit).map(({ summary }) => JSON.parse(summary) as RunSummary),
      next: last ? `${last.startedAt}:${last.id}` : null,
    };
  }

  async readJournal(runId: string, from = 0, limit?: number): Promise<PlacedEntry[]> {
    if (!(await fromStore(this.#store.head(runId))))
      throw new GuardError("not_found", `There is no run "${runId}".`);
    return (await fromStore(this.#store.read(runId, from, limit))).map(placed);
  }

  /** Entries of all runs after the cursor, whichever process made them. */
  async changes(cursor: string, limit: number): Promise<PlacedEntry[]> {
    return (await fromStore(this.#store.changes(cursor, limit))).map(placed);
  }

  latestCursor(): Promise<string> {
    return fromStore(this.#store.latestCursor());
  }

  async figures(): Promise<Figures> {
    return figuresFrom(await fromStore(this.#store.counts()));
  }

  /** Deletes runs that ended before this time, unless something in them is still to be settled. */
  prune(endedBefore: number): Promise<number> {
    return fromStore(this.#store.prune(Math.max(0, Math.floor(endedBefore))));
  }

  async *#waitingRuns(): AsyncIterable<RunRow> {
    let after: RunQuery["after"];
    do {
      const rows = await fromStore(this.#store.listRuns({ waiting: true, after, limit: WAITING_PAGE }));
      yield* rows;
      after = rows[WAITING_PAGE - 1];
    } while (after);
  }
}
