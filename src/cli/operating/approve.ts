import { setTimeout as sleep } from "node:timers/promises";
import { GuardError } from "../../guard/guard-error.ts";
import type { Inbox } from "../../guard/operator.ts";
import type { Signature } from "../../guard/requests.ts";
import type { ApprovalView, UnsettledView } from "../../guard/waiting.ts";
import { InputError } from "../../input/input-error.ts";
import { atDesk, type Desk, signatureOf } from "./desk.ts";
import { jsonLine, say } from "./layout.ts";
import type { GuardFlags, ReporterFlags } from "./options.ts";
import { choose, inTerminal } from "./prompt.ts";
import { showApproval, showUnsettled } from "./show-waiting.ts";

const POLL_MS = 500;
/** While watching, a call or undo with no result for less than this is taken to be at work. */
const AT_WORK_MS = 30_000;

export interface ApproveFlags extends GuardFlags, ReporterFlags, Signature {
  reject?: boolean;
  watch?: boolean;
}

type Item = ApprovalView | UnsettledView;

function keyOf(item: Item): string {
  return "id" in item ? item.id : JSON.stringify([item.runId, item.callId, item.status]);
}

function show(item: Item): void {
  console.log(`${"id" in item ? showApproval(item) : showUnsettled(item)}\n`);
}

async function answer({ operator }: Desk, id: string, reject: boolean, flags: ApproveFlags): Promise<void> {
  const run = await operator.answer(id, { verdict: reject ? "reject" : "approve", ...signatureOf(flags) });
  if (flags.reporter === "json") console.log(jsonLine(run));
  else say(`${reject ? "Rejected" : "Approved"}. Run ${run.id} is ${run.status}.`);
}

/** Whether the person is still there. */
async function askAbout(
  desk: Desk,
  item: Item,
  flags: ApproveFlags,
  interrupt: AbortSignal,
): Promise<boolean> {
  const choices =
    "id" in item ? ["approve", "reject"] : item.kind === "call" ? ["succeeded", "failed"] : ["done"];
  const reply = await choose([...choices, "later"], interrupt);
  if (!reply || reply.choice === "later") {
    console.log();
    return reply !== undefined;
  }
  const signed = { ...flags, note: reply.note ?? flags.note };
  try {
    if ("id" in item) await answer(desk, item.id, reply.choice === "reject", signed);
    else {
      await desk.operator.settle(item.runId, item.callId, {
        ok: reply.choice !== "failed",
        ...signatureOf(signed),
      });
      say(`Settled as ${reply.choice}.`);
    }
  } catch (error) {
    if (!(error instanceof GuardError)) throw error;
    say(`Your answer did not count. ${error.message}`);
  }
  console.log();
  return true;
}

/** A watch outlasts a restart of the guard, and says once that it is away. */
function inboxReader({ operator }: Desk, watch: boolean): () => Promise<Inbox | undefined> {
  let reached: boolean | undefined;
  return async () => {
    try {
      const inbox = await operator.inbox();
      reached = true;
      return inbox;
    } catch (error) {
      if (!watch || reached === undefined || (error as GuardError).code !== "unavailable") throw error;
      if (reached) console.error("The guard is unavailable. Still watching.");
      reached = false;
      return undefined;
    }
  };
}

async function review(desk: Desk, flags: ApproveFlags, interrupt: AbortSignal): Promise<void> {
  const { watch = false, reporter } = flags;
  const asking = inTerminal() && reporter !== "json";
  const read = inboxReader(desk, watch);
  const seen = new Set<string>();
  const isDue = (item: UnsettledView): boolean =>
    !watch || item.status === "unknown" || item.status === "failed" || Date.now() - item.since > AT_WORK_MS;

  while (!interrupt.aborted) {
    const { approvals = [], unsettled = [] } = (await read()) ?? {};
    const fresh = [...approvals, ...unsettled.filter(isDue)].filter((item) => !seen.has(keyOf(item)));
    // One answer can void or change the other items, so the inbox is read again after each.
    for (const item of asking ? fresh.slice(0, 1) : fresh) {
      seen.add(keyOf(item));
      if (reporter === "json") console.log(jsonLine(item));
      else show(item);
      if (asking && !(await askAbout(desk, item, flags, interrupt))) return;
    }
    if (asking && fresh.length > 0) continue;
    if (!watch) break;
    await sleep(POLL_MS, undefined, { signal: interrupt }).catch(() => {});
  }
  if (watch) return;
  if (seen.size === 0) say("Nothing is waiting.");
  else if (!asking)
    say('Answer with "spanwarden approve ID [--reject]", and settle with "spanwarden runs settle".');
}

export async function approve(id: string | undefined, flags: ApproveFlags): Promise<void> {
  if (id === undefined && flags.reject) throw new InputError("--reject needs the id of an approval.");
  if (id !== undefined && flags.watch) throw new InputError("Give an id or --watch, not both.");
  await atDesk(flags, async (desk) => {
    if (id !== undefined) return answer(desk, id, flags.reject ?? false, flags);
    if (flags.reporter === "json" && !flags.watch) return console.log(jsonLine(await desk.operator.inbox()));
    const interrupt = new AbortController();
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interrupt.abort());
    process.stdout.once("error", () => interrupt.abort());
    if (flags.watch) console.error("Watching for pauses. Ctrl-C ends it.\n");
    return review(desk, flags, interrupt.signal);
  });
}
