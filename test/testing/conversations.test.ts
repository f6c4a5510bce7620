import { json } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { gradeRun } from "../../src/rules/grade.ts";
import { NO_RULES } from "../../src/rules/rule-set.ts";
import { parseScenarios } from "../../src/testing/scenarios/load.ts";
import { runOfTranscript } from "../../src/traces/containers/transcript.ts";
import { project, spanwarden } from "../support/cli.ts";
import { fakeProvider } from "../support/fake-provider.ts";
import { httpAgent, NO_REFUND, ORDERED, readReport, runSuite, scenario, serve, suite } from "./support.ts";

const turn = (input: string, trace?: unknown[], output?: unknown[]) => ({
  input,
  assertions: { trace, output },
});
const conversation = (name: string, turns: unknown[], trace?: unknown[], output?: unknown[]) => ({
  scenario: name,
  turns,
  assertions: { trace, output },
});

test("rules hold on a turn and on the whole, live and graded again", async () => {
  const { flags } = await httpAgent();
  const cwd = suite([
    conversation(
      "good",
      [turn("lookup_order say:Sure?", [NO_REFUND]), turn("issue_refund")],
      [ORDERED, { tool: "issue_refund", require: "size(user_messages) == 2" }],
      [{ contains: ["Sure?", "on its way"] }],
    ),
    conversation("hasty", [turn("lookup_order"), turn("search_faq issue_refund", [NO_REFUND])]),
    conversation("loop", [turn("lookup_order"), turn("lookup_order")], [{ max_tool_repeats: 1 }]),
    conversation(
      "rude",
      [turn("say:Idiot"), turn("say:Sorry", [], [{ equals: "Sorry" }])],
      [],
      [{ not_contains: "Idiot" }],
    ),
    conversation("cut short", [turn("crash"), turn("issue_refund")], [NO_REFUND]),
  ]);
  for (const how of [flags, ["--regrade"]]) {
    const { results } = readReport(await spanwarden(["test", "--reporter", "json", ...how], { cwd }));
    expect(results).toMatchObject([
      { verdict: "pass", turns: [{ reply: "Sure?" }, {}] },
      { verdict: "fail", findings: [{ rule: "turn 2: tool_not_called:issue_refund", call: 2 }] },
      { verdict: "fail", findings: [{ rule: "max_tool_repeats", call: 1 }] },
      { verdict: "fail", findings: [{ rule: "not_contains" }] },
      { verdict: "inconclusive", turns: [{}] },
    ]);
    expect(new Set(results[0].turns.map(({ traceId }: any) => traceId)).size).toBe(2);
  }
});

const CHAT = [conversation("chat", [turn("one"), turn("two {{input}}")], [], [{ contains: "one" }])];
const HISTORY = [
  { role: "user", content: "one" },
  { role: "assistant", content: "one" },
];

test("an HTTP agent gets the conversation's id and history, in the usual shape or its own", async () => {
  const seen: any[] = [];
  const { url } = await serve((request, response) => {
    void json(request).then((body) => {
      seen.push({ body, id: request.headers["x-conversation-id"] });
      response.end("one");
    });
  });
  await runSuite(CHAT, ["--agent-url", url]);
  const files = {
    "spanwarden.yaml": stringify({
      agent: { url, body: { user: "{{conversation_id}}", messages: "{{messages}}" } },
    }),
  };
  await runSuite(CHAT, [], { files });
  const [first, second, , mapped] = seen;
  expect(first.body).toEqual({ input: "one", conversationId: first.id, history: [] });
  expect(second.body).toEqual({ input: "two {{input}}", conversationId: first.id, history: HISTORY });
  expect(mapped.body).toEqual({
    user: mapped.id,
    messages: [...HISTORY, { role: "user", content: "two {{input}}" }],
  });
  expect(mapped.id).not.toBe(first.id);
});

test("the judge (here a fake one) sees the whole conversation, and --regrade keeps its answer", async () => {
  const { url, requests } = await fakeProvider(() => '{"reason":"It is rude.","verdict":"fail"}');
  const cwd = suite([conversation("chat", [turn("one"), turn("two")], [], [{ judge: "Is polite" }])]);
  const run = (model: string, ...flags: string[]) =>
    spanwarden(["test", ...flags], {
      cwd,
      env: { SPANWARDEN_MODEL_URL: `${url}/${model}`, SPANWARDEN_MODEL_KEY: "made-up-key" },
    });
  expect((await run("first", "--agent-command", "tr a-z A-Z")).code).toBe(1);
  expect(JSON.stringify(requests[0]!.body)).toMatch(/\[Turn 1] ONE.*\[Turn 2] TWO/);
  expect(await run("second", "--regrade")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("It is rude."),
  });
  expect(requests).toHaveLength(1);
  expect((await run("second", "--regrade", "--no-judge")).code).toBe(3);
});

test("a command gets them through its environment", async () => {
  const agent = `const { SPANWARDEN_TURN: turn, SPANWARDEN_CONVERSATION_ID: id, SPANWARDEN_HISTORY_FILE: file } = process.env;
    console.log(turn === "1" ? "one" : JSON.stringify([turn, id, require(file)]));`;
  const { results } = await runSuite(CHAT, ["--agent-command", "node agent.cjs"], {
    files: { "agent.cjs": agent },
  });
  expect(JSON.parse(results[0].reply)).toEqual(["2", results[0].conversationId, HISTORY]);
});

test.each([
  ["commas", '\ufefforder,said\r\n007,"Hi, ""you"""\r\n\r\n49.90,"two\nlines"\r\n,\r\n'],
  ["semicolons", 'order; said\n007;"Hi, ""you"""\n49.90;"two\nlines"'],
  ["tabs", 'order\tsaid\r007\t"Hi, ""you"""\r49.90\t"two\nlines"\r'],
])("a table with %s makes a scenario of each row", async (_name, table) => {
  const template = {
    ...scenario("echo", "{{order}}: {{ said }}", [], [{ contains: "{{said}}" }]),
    cases: "table.csv",
  };
  const { results } = await runSuite([template], ["--agent-command", "cat"], {
    files: { "scenarios/table.csv": table },
  });
  expect(results).toMatchObject([
    { name: "echo (007)", verdict: "pass", reply: '007: Hi, "you"' },
    { name: "echo (49.90)", verdict: "pass", reply: "49.90: two\nlines" },
  ]);
});

const load = (text: string) => parseScenarios(text, "s.yaml", true, NO_RULES);
const runWith = (args: unknown) =>
  runOfTranscript(
    {
      messages: [
        { role: "assistant", tool_calls: [{ function: { name: "t", arguments: JSON.stringify(args) } }] },
      ],
    },
    "run",
  );

test("a variable's text stays text in expressions, patterns and messages", async () => {
  const pieces = fc.constantFrom(
    ...String.raw`" ' \ \E . * ( ) | {{v}} }} {{ true || é 😀 $& //`.split(" "),
    "\n",
    " ",
  );
  const trace = [
    { require: "args.text == {{v}}" },
    { require: `args.text + "!" == '{{v}}!' // don't` },
    { require: String.raw`(args.text + "1").matches(r"^{{v}}\d$")` },
    { require: "false", message: "<{{v}}> {{tool}}" },
  ];
  await fc.assert(
    fc.asyncProperty(fc.array(pieces, { maxLength: 6 }), async (parts) => {
      const v = `x${parts.join("")}`;
      const [made] = await load(
        JSON.stringify({ ...scenario("s", "{{v}}", trace, [{ regex: "^{{v}}$" }]), cases: [{ v }] }),
      );
      const { faultIn } = made!.outputChecks[0] as any;
      expect(made!.input).toBe(v);
      expect(gradeRun(made!.rules, runWith({ text: v }))).toMatchObject([{ message: `<${v}> t` }]);
      expect(gradeRun(made!.rules, runWith({ text: `${v}y` })).map(({ verdict }) => verdict)).toEqual(
        Array(4).fill("fail"),
      );
      expect([faultIn(v), faultIn(`${v}y`)]).toEqual([undefined, expect.any(String)]);
    }),
    { seed: 4, numRuns: 60 },
  );
});

test("numbers in a case keep their text, and are numbers where one is needed", async () => {
  const [made] = await load(`
scenario: "at most {{limit}}"
cases: [{ limit: 49.90, id: 007, count: 2 }]
input: { id: "{{id}}", count: "{{count}}" }
assertions:
  trace: [{ require: "args.amount <= {{limit}}" }, { max_tool_calls: "{{count}}" }]`);
  expect(made).toMatchObject({ name: "at most 49.90", input: { id: "007", count: 2 } });
  expect([49.9, 50].map((amount) => gradeRun(made!.rules, runWith({ amount })).length)).toEqual([0, 1]);
});

test.each([
  [
    'cases: [{ order: 1 }]\ninput: "{{ordr}}"',
    's.yaml:3:8: The cases have no variable "ordr". Did you mean "order"?',
  ],
  ["cases: [{ order: 1 }]\ninput: {{order}}", "put it in quotes"],
  ["cases: []\ninput: hi", "There are no cases here."],
  ["input: hi\nturns: [{ input: hi }]", 'Give "input" or "turns", not both.'],
  ["turns: [{ input: hi }]", "This check is for one reply."],
  ["input: hi\nmin_pass_rate: 80", "This must be a share"],
  ["input: hi\nmin_pass_rate: 0", "This must be a share"],
])("%j is refused", async (lines, message) => {
  await expect(load(`scenario: s\n${lines}\nassertions: { output: [{ equals: hi }] }`)).rejects.toThrow(
    message,
  );
});

test("check joins the traces of a conversation, and orders only calls that did not overlap", async () => {
  let made = 0;
  const trace = (session: string, tool: string, start: number, end: number) => {
    const attributes = {
      "session.id": session,
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": tool,
    };
    const span = {
      traceId: `${++made}`.padStart(32, "0"),
      spanId: `${made}`.padStart(16, "0"),
      name: tool,
      startTimeUnixNano: `${1700000000 + start}000000000`,
      endTimeUnixNano: `${1700000000 + end}000000000`,
      attributes: Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } })),
    };
    return JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] });
  };
  const traces = [
    trace("a", "issue_refund", 5, 6),
    trace("b", "lookup_order", 1, 9),
    trace("a", "lookup_order", 1, 2),
    trace("b", "issue_refund", 5, 6),
  ];
  const cwd = project({
    "t.jsonl": traces.join("\n"),
    "rules.yaml": "rules: [{ tool: issue_refund, after: lookup_order }]",
  });
  const check = async (...flags: string[]) =>
    readReport(
      await spanwarden(["check", "t.jsonl", "--rules", "rules.yaml", "--reporter", "json", ...flags], {
        cwd,
      }),
    );
  expect((await check()).summary).toMatchObject({ total: 4, failed: 2 });
  expect((await check("--conversations")).verdicts).toEqual({ a: "pass", b: "fail" });
});
