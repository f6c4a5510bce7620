import path from "node:path";
import { expect, test } from "vitest";
import { ROOT, SHARED_DATA, spanwarden } from "../support/cli.ts";

const RUNS = path.join(SHARED_DATA, "runs/airline.jsonl.gz");
const RULES = path.join(ROOT, "examples/airline/rules.yaml");

async function summaryOf(command: string, ...flags: string[]) {
  return JSON.parse((await spanwarden([command, RUNS, "--reporter", "json", ...flags])).stdout).summary;
}

test("check gives τ-bench's pass^k for gpt-4o's runs", async () => {
  const { total, passK } = await summaryOf(
    "check",
    ..."--where source=tau-airline-gpt-4o --group-by task --good reward".split(" "),
  );
  expect(total).toBe(92);
  expect(passK.map((chance: number) => chance.toFixed(4))).toEqual(["0.5109", "0.3696", "0.3152", "0.3043"]);
});

test("the airline rules catch what their README says", async () => {
  const { labels } = await summaryOf("check", "--rules", RULES, "--bad", "wrongWrites", "--good", "reward");
  expect(labels).toMatchObject({
    bad: 86,
    caught: { count: 55 },
    caughtAtWrongCall: 51,
    caughtInconclusively: 0,
    good: 216,
    wronglyStopped: { count: 4 },
    flagged: { count: 16 },
  });
});

test("mutate proposes a rule for every fault that the airline rules miss", async () => {
  const { mutants } = JSON.parse(
    (await spanwarden(["mutate", RUNS, "--rules", RULES, "--reporter", "json"])).stdout,
  );
  const missed = mutants.filter(({ outcome }: any) => outcome !== "caught");
  expect(missed.length).toBeGreaterThan(1000);
  expect(missed.filter(({ proposal }: any) => !proposal)).toEqual([]);
});
