import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { itemsOf, outlineOf, textAt } from "../../src/adapters/mcp/json-text.ts";
import { project, spanwarden } from "../support/cli.ts";
import { FAKE, rawProxy, textOf, until } from "./support.ts";

const RULES = `
tools:
  hold: { effect: reversible, undo: { tool: release, args: '{"to": result.to}' } }
failed_when: text.startsWith("Declined")
rules:
  - { id: small, tool: pay, require: 'args.?amount.orValue(0) <= 100', message: Too much }
  - { id: known, tool: pay, require: 'args.?to.orValue("") != "stranger"', score: 40, message: A stranger }
`;
const callText = (id: number | string, params: string) =>
  `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":${params}}`;
const BAD = '{"name":"pay","arguments":{"amount":999}}';

describe("what is not a tool call", () => {
  test("passes byte for byte, both ways", async () => {
    const proxy = await rawProxy(RULES);
    const odd = '"n": 12345678901234567890,"f":1.0,"s":"\\u00e9é","_meta":{"a":1,"a":2}';
    const fromAgent = [
      `{"method":"x/unknown", "jsonrpc":"2.0","params":{${odd}}}`,
      `{"jsonrpc":"2.0","id":9007199254740993,"result":{${odd}}}`,
    ];
    const fromServer = `{"jsonrpc":"2.0","id":9007199254740993,"method":"sampling/createMessage","params":{${odd}}}`;
    proxy.send({ method: "fake/say", params: { text: "Listening on stdio" } });
    proxy.send({ method: "fake/say", params: { text: fromServer } });
    expect(await proxy.nextLine()).toBe(fromServer);
    proxy.send(`\uFEFF${fromAgent[0]}\r\n`);
    proxy.send(fromAgent[1]!);
    await proxy.ask("ping");
    expect(proxy.received().slice(2, 4)).toEqual(fromAgent);
    await until(() => proxy.output.stderr.includes("not JSON-RPC: Listening on stdio"));
  });

  test("the outline of JSON text agrees with JSON.parse", () => {
    const spacing = fc.constantFrom(0, 2);
    fc.assert(
      fc.property(fc.dictionary(fc.string(), fc.jsonValue()), spacing, (object, space) => {
        const text = JSON.stringify(object, null, space);
        const parsed = JSON.parse(text);
        expect(outlineOf(text).repeatedKeys).toEqual([]);
        for (const key of Object.keys(parsed)) expect(JSON.parse(textAt(text, key))).toEqual(parsed[key]);
        const items = itemsOf(JSON.stringify(Object.values(parsed), null, space));
        expect(items.map((item) => JSON.parse(item))).toEqual(Object.values(parsed));
      }),
      { seed: 7, numRuns: 300 },
    );
  });
});

describe("no spelling of a tool call gets past the guard", () => {
  test("ambiguous and malformed ones never reach the server", async () => {
    const proxy = await rawProxy(RULES);
    proxy.send(`{"jsonrpc":"2.0","method":"tools/call","params":${BAD}}`);
    const spellings = {
      [callText(1, BAD)]: "Too much",
      [callText(1, BAD).replace("tools/call", "tools\\/\\u0063all")]: "Too much",
      [callText("null", BAD)]: "needs an id",
      [callText(1, BAD).replace('"params"', '"method":"ping","params"')]: "given twice",
      [callText(1, BAD).replace('"method"', '"method":"ping","Method"')]: "could be taken for",
      [callText(1, BAD).replace("tools/call", "Tools/Call ")]: "could be taken for",
      [callText(1, BAD).replace('"tools/call"', '["tools/call"]')]: "must be a string",
      [callText(1, '{"name":"pay","arguments":{"amount":999,"\\u0061mount":1}}')]: "given twice",
      [callText(1, '{"name":"pay","argumentſ":{"amount":999}}')]: "could be taken for",
      [callText(1, '{"name":"pay","arguments":{"Amount":999}}')]: "could be taken for",
      [callText(1, '{"name":"pay","arguments":{"__proto__":{"amount":999}}}')]: "could stand in",
      [callText(1, BAD.replace("pay", "PAY"))]: "could be taken for",
      [callText(1, '{"name":"pay","arguments":"{\\"amount\\":999}"}')]: "must be an object",
      [callText(1, BAD.replace("999", "-1e999"))]: "too large for the rules",
      [callText(1, BAD.replace("999", `${"[".repeat(50_000)}${"]".repeat(50_000)}`))]: "100 levels",
      [callText(1, BAD.replace("999", `"${"x".repeat(17 << 20)}"`))]: "16 MiB",
      [callText(1, BAD.replace("999", "NaN"))]: "not a JSON-RPC message",
      [`[[${callText(1, BAD)}]]`]: "must be a JSON object",
    };
    for (const [line, reason] of Object.entries(spellings)) {
      proxy.send(line);
      expect(await proxy.nextLine(), line.slice(0, 150)).toContain(reason);
    }
    expect(proxy.calls()).toEqual([]);

    // The fake server, like Python, ends a line at a lone carriage return.
    proxy.send(`{"jsonrpc":"2.0","id":2,"method":"ping","params":\r${callText(3, BAD)}\r}`);
    expect(await proxy.next()).toMatchObject({ id: 2, result: {} });
  });

  test("each call of a batch is judged, and the answers come back as a batch", async () => {
    const proxy = await rawProxy(RULES);
    const good = callText(2, '{"name":"peek", "arguments":{"say":12345678901234567890}}');
    proxy.send(`[${callText("9007199254740993", BAD)}, {"jsonrpc":"2.0","method":"x"}, ${good}]`);
    const line = await proxy.nextLine();
    expect(line).toContain('"id":9007199254740993,');
    expect(
      JSON.parse(line)
        .map(({ result }: any) => result.isError ?? false)
        .sort(),
    ).toEqual([false, true]);
    expect(proxy.calls()).toEqual([good]);
    expect((await proxy.run()).decisions.at(-1)!.argsText).toBe('{"say":"12345678901234567890"}');
  });

  test("the answer to a request with a reused id is not taken for the call's", async () => {
    const proxy = await rawProxy(RULES);
    proxy.send(callText(1, '{"name":"pay","arguments":{"how":"hold"}}'));
    await until(() => proxy.calls().length > 0);
    for (const id of [1, "1"]) {
      proxy.send({ id, method: "ping" });
      expect(await proxy.next()).toEqual({ jsonrpc: "2.0", id, result: {} });
    }
    expect((await proxy.run()).unsettled).toHaveLength(1);
    proxy.send({ method: "fake/release" });
    expect(textOf((await proxy.next()).result)).toBe("late");
    expect((await proxy.run()).unsettled).toEqual([]);
  });
});

describe("outcomes", () => {
  test("an error is unknown on an irreversible tool, unless failed_when matches", async () => {
    for (const how of ["isError", "rpcError"]) {
      const proxy = await rawProxy(RULES);
      await proxy.call("peek", { how });
      await proxy.call("pay", { how, say: "Declined" });
      expect((await proxy.run()).unsettled).toEqual([]);
      expect(JSON.stringify(await proxy.call("pay", { how, say: "Timed out" }))).toContain("Timed out");
      expect((await proxy.run()).unsettled).toMatchObject([{ tool: "pay" }]);
      expect((await proxy.call("pay", {}, { _meta: { progressToken: 1 } })).params.message).toContain(
        "unknown",
      );
      expect(proxy.calls()).toHaveLength(3);
    }
  });

  test("readOnlyHint is fetched page by page, follows changes, and yields to the rules", async () => {
    const proxy = await rawProxy(RULES);
    await proxy.call("peek");
    proxy.send({ method: "fake/change" });
    await proxy.next();
    await proxy.call("peek");
    expect((await proxy.run()).decisions.map(({ effect }) => effect)).toEqual(["read", "irreversible"]);

    const declared = await rawProxy("tools: { peek: { effect: irreversible } }");
    await declared.call("peek");
    expect((await declared.run()).decisions[0]!.effect).toBe("irreversible");
  });

  test("a call that is cancelled after it was sent is unknown, until a late result settles it", async () => {
    const proxy = await rawProxy(RULES);
    proxy.send(callText(1, '{"name":"pay","arguments":{"how":"hold"}}'));
    await until(() => proxy.calls().length > 0);
    const cancel =
      '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1,"reason":"x"}}';
    proxy.send(cancel);
    await until(async () => (await proxy.run()).unsettled[0]?.reason?.includes("cancelled"));
    await until(() => proxy.received().includes(cancel));
    proxy.send({ method: "fake/release" });
    await until(async () => (await proxy.run()).unsettled.length === 0);
    expect(proxy.output.lines).toEqual([]);
  });

  test("when the server dies, the call is unknown and the proxy exits with 1", async () => {
    const proxy = await rawProxy(RULES);
    expect((await proxy.call("pay", { how: "die" })).error.message).toBe(
      "The MCP server exited with code 7. The call of pay may or may not have taken effect.",
    );
    expect(await proxy.exited).toBe(1);
    expect(await proxy.run()).toMatchObject({ status: "completed", unsettled: [{ tool: "pay" }] });
  });

  test("a result too large for the rules still reaches the agent, and one over the limit ends the connection", async () => {
    const proxy = await rawProxy(RULES);
    expect(textOf((await proxy.call("pay", { how: "large", mebibytes: 17 })).result).length).toBe(17 << 20);
    expect((await proxy.run()).unsettled[0]!.reason).toContain("failed_when could not tell");
    expect((await proxy.call("peek", { how: "large", mebibytes: 65 })).error.message).toContain("64 MiB");
    expect(await proxy.exited).toBe(1);
  });

  test("a rollback undoes through the server, from structured content or from JSON text", async () => {
    const plan = JSON.stringify({ steps: ["peek", "pay"].map((id) => ({ id, expectedTool: id })) });
    const proxy = await rawProxy(RULES, { flags: ["--plan", "plan.json"], files: { "plan.json": plan } });
    await proxy.call("peek");
    for (const args of [{ how: "structured", to: "A" }, { say: '{"to":"B"}' }]) {
      const answer = proxy.call("hold", args);
      await proxy.guard.operator.answer((await proxy.approval()).id, { verdict: "approve" });
      await answer;
    }
    expect(textOf((await proxy.call("pay", { amount: 999 })).result)).toContain(
      "That takes back: hold, hold.",
    );
    expect(
      proxy
        .calls()
        .slice(3)
        .map((line) => JSON.parse(line).params),
    ).toEqual([
      { name: "release", arguments: { to: "B" } },
      { name: "release", arguments: { to: "A" } },
    ]);
    expect(proxy.output.lines).toHaveLength(4);
  });

  test("an undo is not sent with an id that may have been rounded", async () => {
    const proxy = await rawProxy(RULES);
    await proxy.call("hold", { say: '{"to":9007199254740993}' });
    await proxy.guard.operator.rollBack((await proxy.run()).id, { checkpoint: 0 });
    const held = await proxy.call("peek", {}, { _meta: { progressToken: 1 } });
    expect(held.params.message).toContain("(release) failed");
    expect(proxy.calls()).toHaveLength(1);
  });

  test("a request for input is good for one retry, of the same call, while the run lasts", async () => {
    const proxy = await rawProxy(RULES);
    const input = { inputResponses: {}, requestState: "s1" };
    await proxy.call("pay", { how: "ask" });
    expect(textOf((await proxy.call("pay", { how: "ask" }, input)).result)).toBe("done");
    expect(await proxy.run()).toMatchObject({ decisionCount: 1, unsettled: [] });
    const again = await proxy.call("pay", { how: "ask" }, { ...input, _meta: { progressToken: 1 } });
    expect(again.params.message).toContain("already succeeded");

    const other = await rawProxy(RULES);
    await other.call("pay", { how: "ask" });
    expect(textOf((await other.call("pay", { how: "ask", amount: 999 }, input)).result)).toContain(
      "Too much",
    );
    await other.guard.operator.stop((await other.run()).id, {});
    expect((await other.call("pay", { how: "ask" }, input)).error.message).toContain("was stopped");
    expect(other.calls()).toHaveLength(1);
  });

  test.each([
    ["tasks/result", { task: {} }],
    ["tasks/get", {}],
  ])("a task is running until %s gives its result", async (method, more) => {
    const proxy = await rawProxy("rules: [{ tool: peek, require: 'result_of(\"pay\", {}).n == 5' }]");
    await proxy.call("pay", { how: "task", say: '{"n":5}' }, more);
    expect((await proxy.run()).unsettled).toHaveLength(1);
    await proxy.ask(method, { taskId: "t1" });
    expect(textOf((await proxy.call("peek")).result)).toBe("done");
  });

  test("a refused call that asked for a task gets one, with the reason as its result", async () => {
    const proxy = await rawProxy(RULES);
    const { taskId } = (await proxy.call("pay", { amount: 999 }, { task: {} })).result.task;
    expect((await proxy.ask("tasks/get", { taskId })).result.status).toBe("completed");
    expect(textOf((await proxy.ask("tasks/result", { taskId })).result)).toContain("Too much");
  });
});

describe("the command", () => {
  test("a pause repeats its progress, and is withdrawn when the agent leaves", async () => {
    const proxy = await rawProxy(RULES);
    const first = await proxy.call("pay", { to: "stranger" }, { _meta: { progressToken: "p" } });
    expect(first.params).toMatchObject({ progressToken: "p", message: "Waiting for a person. A stranger" });
    expect((await proxy.next()).params.progress).toBeGreaterThan(first.params.progress);
    proxy.child.stdin.end();
    expect(await proxy.exited).toBe(0);
    expect(await proxy.run()).toMatchObject({
      status: "completed",
      decisions: [{ approval: { verdict: "cancel" } }],
    });
    expect(proxy.calls()).toEqual([]);
  });

  test("requests that were sent before the input ended are answered", async () => {
    const input = callText(1, '{"name":"peek"}');
    const cwd = project({ "spanwarden.yaml": "rules: r.yaml", "r.yaml": "rules: [tool_called: pay]" });
    const { code, stdout, stderr } = await spanwarden(["proxy", "--", ...FAKE], { cwd, input });
    expect([code, textOf(JSON.parse(stdout).result)]).toEqual([0, "done"]);
    expect(stderr).toContain("ended against rule tool_called:pay");
  });

  test("--shadow blocks nothing, and --max-budget pauses", async () => {
    const shadow = await rawProxy(RULES, { flags: ["--shadow"] });
    expect(textOf((await shadow.call("pay", { amount: 999 })).result)).toBe("done");
    await until(() => shadow.output.stderr.includes("would get rollback: Too much"));

    const budget = await rawProxy("tools: { pay: { price: args.amount } }", {
      flags: ["--max-budget", "50"],
    });
    await budget.call("pay", { amount: 30 });
    const over = await budget.call("pay", { amount: 31 }, { _meta: { progressToken: 1 } });
    expect(over.params.message).toContain("past the budget of 50");
  });

  test.each(["input", "SIGTERM"])(
    "the server gets no secret of ours, and ends with the proxy (%s)",
    async (by) => {
      const env = { SPANWARDEN_OPERATOR_TOKEN: "ours", SIGNOZ_API_KEY: "ours", SHOP_KEY: "its own" };
      const proxy = await rawProxy(RULES, { env });
      const { result } = await proxy.ask("fake/stay");
      expect(result.env.SHOP_KEY).toBe("its own");
      expect(Object.values(result.env)).not.toContain("ours");
      if (by === "input") proxy.child.stdin.end();
      else proxy.child.kill();
      expect(await proxy.exited).toBe(0);
      expect(() => process.kill(result.pid, 0)).toThrow("ESRCH");
      expect((await proxy.run()).status).toBe("completed");
    },
  );

  test("names that the server lacks are reported, once", async () => {
    const proxy = await rawProxy(`tools:
  hold: { effect: reversible, undo: { tool: relaese } }
rules:
  - { id: a, tool: pya, require: "true" }
  - { id: b, tool: pay, require: args.amuont < 5 && args.to != "" }
`);
    await proxy.call("peek");
    await proxy.ask("tools/list");
    await proxy.call("peek");
    proxy.child.stdin.end();
    await proxy.exited;
    expect(proxy.output.stderr).toBe(
      `spanwarden: rules.yaml:2:9: The entry for hold names the tool "relaese", which the server does not have. Did you mean "release"?
spanwarden: rules.yaml:4:5: Rule a names the tool "pya", which the server does not have. Did you mean "pay"?
spanwarden: rules.yaml:5:5: Rule b reads the argument "amuont", which pay does not have. Did you mean "amount"?
`,
    );
  });

  test("rules that need more than tool calls, and bad flags, exit with 2", async () => {
    const cwd = project({
      "ok.yaml": RULES,
      "plan.yaml": "steps:\n  - { id: s, expectedTool: pay, constraints: { require: seen(args.to) } }",
      "rules.yaml": `let: { asked: size(user_messages) > 0 }
rules:
  - max_total_tokens: 5
  - { id: hidden, tool: pay, require: asked }
  - max_tool_repeats: 2
`,
    });
    const cases: [string[], RegExp][] = [
      [
        ["--rules", "rules.yaml", "--plan", "plan.yaml", "--", ...FAKE],
        /^rules.yaml:3:5: .*tokens.*\nrules.yaml:4:5: Rule hidden needs the user's.*\nplan.yaml:2:5: .*seen.*\n$/,
      ],
      [["--", ...FAKE], /nothing to hold calls to/],
      [["--rules", "ok.yaml"], /Name one MCP server/],
      [["--rules", "ok.yaml", "--", "./absent"], /could not be started/],
      [
        ["--rules", "ok.yaml", "--upstream", "http://127.0.0.1:1", "--header", "A: ${UNSET}"],
        /UNSET, which is not set/,
      ],
    ];
    for (const [args, message] of cases) {
      const { code, stdout, stderr } = await spanwarden(["proxy", ...args], { cwd });
      expect({ code, stdout, stderr }).toEqual({
        code: 2,
        stdout: "",
        stderr: expect.stringMatching(message),
      });
    }
  });
});
