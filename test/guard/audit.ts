// A second, much simpler reading of a journal, which shares no code with the guard.
import assert from "node:assert/strict";
import type { CallDecided, GuardEvent } from "../../src/guard/events.ts";

interface Call {
  tool: string;
  key: string;
  /** The pause that a person saw, and what became of it. */
  asked?: { shown: CallDecided; verdict?: string };
  allowed?: CallDecided;
  ok?: boolean;
  undone?: boolean;
  /** The number of the last event that was its allow or its result. */
  lastAt?: number;
}

export const IRREVERSIBLE = ["book", "pay"];

/** Throws where the journal breaks a promise. Gives what the run must have spent, and what else it saw. */
export function audit(events: GuardEvent[], budget: number) {
  const calls = new Map<string, Call>();
  const rejected = new Set<string>();
  const seen = new Set<string>();
  const states: { at: number; callId: string }[] = [];
  /** For each rollback, the calls whose results still stand, oldest first. */
  const standingAt = new Map<number, string[]>();
  let [ended, undosDone] = [false, 0];
  const all = () => [...calls.values()];
  const committed = () =>
    all().filter(({ tool, allowed, ok }) => allowed && IRREVERSIBLE.includes(tool) && ok !== false);
  const spent = () => committed().reduce((sum, { allowed }) => sum + (allowed!.price ?? 0), 0);
  const undosOwed = () =>
    all().filter(({ tool, ok, undone }) => tool === "hold" && ok && undone).length - undosDone;
  const voidApprovals = () => {
    for (const { asked, allowed } of all()) if (asked && !allowed) asked.verdict = "void";
  };

  function allow(call: Call, event: CallDecided) {
    const approved = call.asked?.verdict === "approve" && call.asked.shown.price === event.price;
    const requireShown = (text: string) => {
      const findings = approved ? call.asked!.shown.findings : [];
      assert(
        findings.some(({ rule, message }) => `${rule} ${message}`.includes(text)),
        `${event.callId} ran, and nobody approved "${text}"`,
      );
      seen.add(`approved ${text.split(" ")[0]}`);
    };
    assert(!ended, "a call was allowed after the end");
    assert(!rejected.has(call.key), "a rejected call was allowed");
    assert.equal(undosOwed(), 0, "a call was allowed before the undos were done");
    if (call.key.includes("ask")) requireShown("ask");
    if (IRREVERSIBLE.includes(call.tool)) {
      if (committed().some(({ tool, ok }) => tool === call.tool && ok === undefined))
        requireShown("guard.unknown-outcome");
      if (committed().some(({ key, ok }) => key === call.key && ok)) requireShown("guard.repeated-call");
      if (event.price === undefined) requireShown("max-budget");
      else if (spent() + event.price > budget) requireShown(`spend to ${spent() + event.price},`);
    }
    call.allowed = event;
  }

  for (const [at, event] of events.entries()) {
    seen.add(event.type === "approval_settled" ? event.verdict : event.type);
    if (event.type === "call_decided") {
      const call = calls.get(event.callId) ?? {
        tool: event.tool,
        key: JSON.stringify([event.tool, event.args]),
      };
      calls.set(event.callId, call);
      assert(!call.allowed, `${event.callId} was decided on after its allow`);
      if (event.decision === "allow") allow(call, event);
      if (event.decision === "pause") call.asked = { shown: event };
      call.lastAt = at;
    } else if (event.type === "call_ended") {
      const call = calls.get(event.callId)!;
      assert(call.allowed && call.ok === undefined, "a result came without an allow, or twice");
      assert(
        !(IRREVERSIBLE.includes(call.tool) && (event.result as any).threw),
        "a throw was taken for an outcome",
      );
      Object.assign(call, { ok: event.ok, lastAt: at });
      if (!call.undone && !event.settled) states.push({ at, callId: event.callId });
    } else if (event.type === "approval_settled") {
      const call = all().find(({ asked }) => asked?.shown.request!.approvalId === event.approvalId)!;
      assert(!call.asked!.verdict || event.verdict === "cancel", "an approval was settled twice");
      call.asked!.verdict = event.verdict;
      if (["reject", "expire"].includes(event.verdict)) rejected.add(call.key);
    } else if (event.type === "rolled_back") {
      for (const callId of event.undone) calls.get(callId)!.undone = true;
      for (const call of committed())
        assert(!call.undone && call.lastAt! <= event.checkpoint, "a rollback crossed a booking");
      while (states.length > 0 && states.at(-1)!.at > event.checkpoint)
        assert(calls.get(states.pop()!.callId)!.undone, "a call after the checkpoint still stands");
      standingAt.set(
        event.checkpoint,
        states.map(({ callId }) => callId),
      );
      voidApprovals();
    } else if (event.type === "undo_ended") {
      undosDone += Number(event.ok);
    } else if (event.type === "run_stopped" || event.type === "run_finished") {
      ended = true;
      voidApprovals();
    }
  }
  return { spent: spent(), undosOwed: undosOwed(), standingAt, seen };
}
