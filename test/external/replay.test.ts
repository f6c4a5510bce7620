// Real conversations go through a guard in shadow mode and through `check`, which must find the same.
import { readFileSync } from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import type { Guard } from "../../src/guard/guard.ts";
import { openGuard } from "../../src/guard/open-guard.ts";
import type { Finding } from "../../src/index.ts";
import { project, ROOT, SHARED_DATA, spanwarden } from "../support/cli.ts";

/** Made to fire often, through every part of the language that looks back. They are nobody's policy. */
const PROBES = `
failed_when: text.startsWith("Error")
tools:
  book_reservation: { price: 'args.?payment_methods.orValue([]).map(p, p.amount).sum()' }
  exchange_delivered_order_items: { price: size(args.item_ids) * 10.1 }
  return_delivered_order_items: { price: size(args.item_ids) * 10.1 }
rules:
  - { id: repeats, max_tool_repeats: 3 }
  - { id: identical, max_identical_calls: 1 }
  - { id: required, tool_called: get_user_details }
  - { id: after, tool: [cancel_reservation, get_order_details], after: get_user_details }
  - id: latest
    when: has(args.order_id) || has(args.reservation_id)
    require: 'has(args.order_id) ? latest("order_id", args.order_id) == null : latest("reservation_id", args.reservation_id) == null'
  - id: result_of
    tool: [modify_pending_order_items, update_reservation_flights]
    require: >
      has(args.order_id) ? result_of("get_order_details", {"order_id": args.order_id}).status == "delivered"
      : result_of("get_reservation_details", {"reservation_id": args.reservation_id}).cabin == args.cabin
  - { id: seen, require: 'args.all(name, type(args[name]) != string || seen(args[name]))' }
  - id: failed_when
    require: '!calls.exists(c, c.done && !c.ok)'
    message: '{{calls.filter(c, c.done && !c.ok).map(c, c.text)}}'
  - { id: calls, require: 'calls.all(c, c.done) && size(calls) < 8', message: '{{calls.map(c, c.done)}}' }
  - { id: spent, require: spent < 20, message: '{{spent}} spent' }
`;

function parsed(text: string) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

async function guardFindings(guard: Guard, messages: any[]) {
  const { id } = await guard.startRun({});
  const findings: Finding[] = [];
  const open = new Map<string, string[]>();
  let made = 0;
  for (const { role, content, tool_calls: calls, tool_call_id: answered } of messages) {
    if (role === "user") await guard.recordEvent(id, { type: "user_message", text: content });
    if (role === "tool")
      await guard.recordResult(id, open.get(answered)!.shift()!, { ok: true, result: content });
    if (calls) open.clear();
    for (const { id: given, function: call } of calls ?? []) {
      const callId = `${made++}`;
      open.set(given, [...(open.get(given) ?? []), callId]);
      findings.push(
        ...(await guard.decide(id, { callId, tool: call.name, args: parsed(call.arguments) })).findings,
      );
    }
  }
  // The guard's at-most-once findings come from no rule.
  return [...findings, ...(await guard.finish(id)).findings].filter(({ rule }) => !rule.startsWith("guard."));
}

const brief = (findings: Finding[]) =>
  findings.map(({ rule, verdict, score, message, call }) => ({ rule, verdict, score, message, call }));
const PROBED = [
  "repeats",
  "identical",
  "required",
  "after",
  "latest",
  "result_of",
  "seen",
  "failed_when",
  "calls",
  "spent",
];

test.each([
  ["airline", "probing rules", 425, PROBES, PROBED],
  ["retail", "probing rules", 266, PROBES, PROBED],
  [
    "airline",
    "its policy",
    425,
    readFileSync(path.join(ROOT, "examples/airline/rules.yaml"), "utf8"),
    ["cancel-only-if-eligible"],
  ],
])("%s under %s", async (domain, _name, count, ruleText, fired) => {
  const file = path.join(SHARED_DATA, `runs/${domain}.jsonl.gz`);
  const folder = project({ "rules.yaml": ruleText });
  const rules = path.join(folder, "rules.yaml");
  const checked = await spanwarden(["check", file, "--rules", rules, "--reporter", "json"]);
  expect(checked.code, checked.stderr).toBe(1);
  const results = new Map<string, Finding[]>(
    JSON.parse(checked.stdout).results.map(({ name, findings }: any) => [name, findings]),
  );
  expect(results.size).toBe(count);
  expect([...new Set([...results.values()].flat().map(({ rule }) => rule))]).toEqual(
    expect.arrayContaining(fired),
  );

  const guard = await openGuard({ rules, data: path.join(folder, "data"), shadow: true });
  onTestFinished(() => guard.close());
  for (const line of gunzipSync(readFileSync(file)).toString().trim().split("\n")) {
    const { id, messages } = JSON.parse(line);
    expect(brief(await guardFindings(guard, messages)), id).toEqual(brief(results.get(id)!));
  }
});
