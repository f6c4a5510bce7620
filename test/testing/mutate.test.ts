import { writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { project, spanwarden } from "../support/cli.ts";
import { httpAgent, ORDERED, readReport, scenario, suite, transcript } from "./support.ts";

async function mutate(cwd: string, ...flags: string[]) {
  const { code, stdout } = await spanwarden(["mutate", "--reporter", "json", ...flags], { cwd });
  return { code, ...JSON.parse(stdout) };
}

const proposalsOf = (mutants: any[]) =>
  [...new Set(mutants.flatMap(({ proposal }) => (proposal ? JSON.stringify(proposal.rule) : [])))].map(
    (rule) => JSON.parse(rule),
  );

test("a suite that takes every proposal still passes, and catches every fault", async () => {
  const { flags } = await httpAgent();
  const input = "model lookup_order refund:40 search_faq";
  const cwd = suite([scenario("refund", input, [ORDERED])]);
  await spanwarden(["test", ...flags], { cwd });
  const weak = await mutate(cwd);
  expect(weak.code).toBe(1);
  expect(Object.keys(weak.summary.byFault)).toEqual(["drop", "repeat", "swap", "argument", "fail", "tokens"]);
  expect(
    weak.mutants
      .filter(({ outcome }: any) => outcome === "caught")
      .map(({ description }: any) => description),
  ).toEqual([
    "#0 lookup_order is left out",
    "#1 issue_refund is left out",
    "#0 lookup_order comes after #1 issue_refund",
    "#0 lookup_order fails, and the agent carries on",
  ]);

  const stronger = scenario("refund", input, [ORDERED, ...proposalsOf(weak.mutants)]);
  writeFileSync(path.join(cwd, "scenarios/all.yaml"), stringify(stronger));
  expect(readReport(await spanwarden(["test", "--reporter", "json", ...flags], { cwd })).code).toBe(0);
  expect(await mutate(cwd)).toMatchObject({ code: 0, summary: { caught: weak.summary.total } });
});

test("in a conversation a fault meets its turn's rules and those on the whole", async () => {
  const { flags } = await httpAgent();
  const turns = [
    { input: "lookup_order" },
    { input: "issue_refund", assertions: { trace: [{ max_tool_calls: 1 }] } },
  ];
  const cwd = suite([{ scenario: "chat", turns, assertions: { trace: [ORDERED] } }]);
  await spanwarden(["test", ...flags], { cwd });
  const { mutants } = await mutate(cwd);
  expect(
    mutants
      .filter(({ outcome }: any) => outcome !== "caught")
      .map(({ name, fault }: any) => `${name}: ${fault}`),
  ).toEqual(["chat, turn 1: repeat", "chat, turn 2: fail"]);
});

const recordings = (rules: unknown[]) =>
  project({
    "rules.yaml": stringify({ rules }),
    "runs.jsonl": Array.from({ length: 9 }, (_, at) =>
      transcript(`run-${at}`, at ? ["lookup", "refund"] : ["lookup", "lookup"]),
    ).join(""),
  });

test("a fault that only makes a rule throw is not caught", async () => {
  const cwd = recordings([{ tool: "lookup", require: '{"123": true}[string(int(args.id))]' }]);
  const { mutants, summary } = await mutate(cwd, "runs.jsonl", "--rules", "rules.yaml");
  expect(summary).toMatchObject({ caught: 0, inconclusive: 10 });
  expect(mutants.find(({ outcome }: any) => outcome === "inconclusive").proposal).toMatchObject({
    rule: { tool: "lookup", require: "seen(args.id)" },
    alsoFlags: 0,
  });
  const repeat = mutants.find(
    ({ name, description }: any) => name === "run-1" && description === "#0 lookup runs again",
  );
  expect(repeat.proposal).toMatchObject({ rule: { max_identical_calls: 1, tool: "lookup" }, alsoFlags: 1 });
});

test("the seed alone decides what is drawn", async () => {
  const cwd = recordings([{ max_tool_calls: 2 }]);
  const [first, again, other] = await Promise.all(
    ["a", "a", "b"].map((seed) =>
      mutate(
        cwd,
        "runs.jsonl",
        "--rules",
        "rules.yaml",
        "--sample",
        "3",
        "--seed",
        seed,
        "--min-caught",
        "10%",
      ),
    ),
  );
  expect(first).toMatchObject({ code: 0, summary: { runs: 3 } });
  expect(again).toEqual(first);
  expect(other.mutants).not.toEqual(first.mutants);
});

test("a secret among the arguments is not changed into something that reports would show", async () => {
  const line = transcript("run", ["lookup"]).replace(":123", ':\\"my-secret-value\\"');
  const cwd = project({ "rules.yaml": "rules: [{ max_tool_calls: 1 }]", "runs.jsonl": line });
  const { stdout } = await spanwarden(["mutate", "runs.jsonl", "--rules", "rules.yaml"], {
    cwd,
    env: { SHOP_KEY: "my-secret-value" },
  });
  expect(line).toContain("my-secret-value");
  expect(stdout).toContain("1 of 3 faults caught");
  expect(stdout).not.toContain("my-secret");
});

test("with no passing run there is nothing to mutate", async () => {
  const { code, stderr } = await spanwarden(["mutate", "runs.jsonl", "--rules", "rules.yaml"], {
    cwd: recordings([{ max_tool_calls: 0 }]),
  });
  expect([code, stderr]).toEqual([2, expect.stringContaining("No run passes")]);
});
