import { cpSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { InputError } from "../../input/input-error.ts";
import { type Verdict, verdictOf } from "../../rules/finding.ts";
import { MARKS, printable } from "../../testing/reporters/text.ts";
import type { Result } from "../../testing/result.ts";
import { runTests } from "../../testing/run-tests.ts";
import { examplePath } from "../examples.ts";
import type { DemoOptions } from "./demos.ts";

interface Act {
  title: string;
  story: string;
  bug?: string;
  /** The one rule that must fail. Left out, all must pass. */
  breaks?: string;
}

const ACTS: Act[] = [
  { title: "The good agent", story: "It looks the order up, then refunds it." },
  {
    title: "A lookup loop",
    story: "The order service stalls, and the agent asks again and again.",
    bug: "lookup-loop",
    breaks: "max_tool_repeats",
  },
  {
    title: "A skipped lookup",
    story: "The agent refunds on the customer's word.",
    bug: "skipped-lookup",
    breaks: "tool_called:lookup_order",
  },
  {
    title: "A padded prompt",
    story: "Sixty copies of the FAQ go out with every model call.",
    bug: "padded-prompt",
    breaks: "max_total_tokens",
  },
];

const AGENT = new URL("../../../examples/support-agent/main.js", import.meta.url);
const AGENT_KEYS = ["GEMINI_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"];

/** With a launcher and our own Node first on the path, the agent's command needs no shell quoting. */
function setUpProject(): void {
  for (const name of ["scenarios", "rules.yaml"]) {
    cpSync(examplePath(`support-agent/${name}`), name, { recursive: true });
  }
  writeFileSync("agent.mjs", `import ${JSON.stringify(AGENT.href)};\n`);
  process.env.PATH = [path.dirname(process.execPath), process.env.PATH].join(path.delimiter);
}

async function play({ bug }: Act, { live, interrupt }: DemoOptions): Promise<Result[]> {
  const flags = {
    agentCommand: `node agent.mjs${live ? "" : " --scripted"}${bug ? ` --bug ${bug}` : ""}`,
    rules: "rules.yaml",
    judge: live,
    reporter: ["terminal", "json=results.json"],
  };
  await runTests([bug ? "scenarios/refund.yaml" : "scenarios"], flags, interrupt);
  return (JSON.parse(readFileSync("results.json", "utf8")) as { results: Result[] }).results;
}

/** Whether the act went as told. The reply's checks are rules too, so a bug must leave them passing. */
function review({ title, breaks }: Act, results: Result[]): { verdict: Verdict; line: string } {
  const findings = results.flatMap((result) => result.findings);
  const rules = [...new Set(findings.map(({ rule }) => rule))].join(", ");
  const outcome = verdictOf(findings);
  const claim = breaks ? `fails on ${breaks} alone` : "passes every check";
  if (outcome === (breaks ? "fail" : "pass") && rules === (breaks ?? "")) {
    return { verdict: "pass", line: `${title} ${claim}.` };
  }
  const verdict = findings.some((finding) => finding.verdict === "inconclusive") ? "inconclusive" : "fail";
  return {
    verdict,
    line: `${title}: expected that it ${claim}, but got ${outcome}${rules && ` on ${rules}`}.`,
  };
}

export async function run(options: DemoOptions): Promise<Verdict> {
  if (options.live && !AGENT_KEYS.some((name) => process.env[name])) {
    throw new InputError(`--live needs one of ${AGENT_KEYS.join(", ")}.`);
  }
  console.log(
    options.live
      ? "The agent and the judge use a real model, so the outcome may vary."
      : "The model is scripted and the judge is off. The tool loop, the spans and the tests are real.",
  );
  setUpProject();
  const reviews = [];
  for (const act of ACTS) {
    console.log(`\n━━ ${act.title}. ${act.story}\n`);
    const results = await play(act, options);
    if (options.interrupt.aborted) return "inconclusive";
    const reply = results.at(-1)?.reply;
    if (reply) console.log(`The customer reads: "${printable(reply)}"`);
    reviews.push(review(act, results));
  }
  console.log("\n━━ What this showed\n");
  for (const { verdict, line } of reviews) console.log(`  ${MARKS[verdict]} ${line}`);
  console.log('\nTo test your own agent, start with "spanwarden init".');
  const verdicts = reviews.map(({ verdict }) => verdict);
  return verdicts.includes("fail") ? "fail" : verdicts.includes("inconclusive") ? "inconclusive" : "pass";
}
