import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { spanwarden } from "../support/cli.ts";
import { freePort } from "../support/free-port.ts";
import { httpAgent, NO_REFUND, ORDERED, runSuite, scenario, serve, suite } from "./support.ts";

const flagsFor = async (url: string) => ["--agent-url", url, "--otlp-port", `${await freePort()}`];
const replying = (name: string, input: unknown, expected: unknown) =>
  scenario(name, input, [], [{ equals: expected }]);

test("an agent's error is inconclusive, unless a violation has already been seen", async () => {
  const scenarios = [
    scenario("500", "lookup_order crash", [NO_REFUND], [{ not_contains: "x" }]),
    scenario("500 before a required call", "lookup_order crash", [ORDERED]),
    scenario("timeout", "lookup_order hang", [NO_REFUND]),
    scenario("timeout after a violation", "issue_refund hang", [NO_REFUND]),
    scenario("500 after a call out of order", "issue_refund crash", [ORDERED]),
  ];
  const { results } = await runSuite(scenarios, [...(await httpAgent()).flags, "--timeout", "1.5"]);
  expect(results.map((result) => result.verdict)).toEqual([
    "inconclusive",
    "inconclusive",
    "inconclusive",
    "fail",
    "fail",
  ]);
  expect(results[0].findings).toMatchObject([
    { message: "The agent answered HTTP 500: the database is down" },
  ]);
  expect(results[2].findings).toMatchObject([{ cure: expect.stringContaining("--timeout") }]);
});

test("a refused connection names its cause and cure", async () => {
  const flags = await flagsFor(`http://127.0.0.1:${await freePort()}/chat?key=in-the-query`);
  const { results, code, stdout } = await runSuite([scenario("a", "x", [NO_REFUND])], flags);
  expect(results[0].findings).toMatchObject([
    { message: expect.stringContaining("refused"), cure: expect.stringContaining("Start the agent") },
  ]);
  expect(stdout).not.toContain("in-the-query");
  expect(code).toBe(3);
});

test("replies are read as text or JSON, and none that is doubtful passes", async () => {
  const asJson = (body) => (response) => response.setHeader("content-type", "application/json").end(body);
  const cases = {
    text: ["pass", (response) => response.end("Grüße\n")],
    json: ["pass", asJson('{"output":"Grüße"}')],
    "json with no content type": ["pass", (response) => response.end('\ufeff{"output":"Grüße"}')],
    "json string": ["pass", asJson('"Grüße"')],
    "other shape": ["inconclusive", asJson('{"answer":"Grüße"}')],
    "error in a 200": ["inconclusive", asJson('{"error":"quota"}')],
    "bad trace id": ["inconclusive", asJson('{"output":"Grüße","traceId":"request-7"}')],
    redirect: ["inconclusive", (response) => response.writeHead(302, { location: "/login" }).end("Grüße")],
    "cut off": ["inconclusive", (response) => response.write("Grüße", () => response.destroy())],
    "too deep": ["inconclusive", asJson(`{"output":${"[".repeat(1e5)}${"]".repeat(1e5)}}`)],
    "too large": ["inconclusive", (response) => response.end(Buffer.alloc(17 * 1024 * 1024, 32))],
  } as const;
  const { url } = await serve(
    (request, response) => void json(request).then(({ input }: any) => cases[input][1](response)),
  );
  const { verdicts } = await runSuite(
    Object.keys(cases).map((name) => replying(name, name, "Grüße")),
    await flagsFor(url),
  );
  expect(verdicts).toEqual(
    Object.fromEntries(Object.entries(cases).map(([name, [verdict]]) => [name, verdict])),
  );
});

test("the settings map another shape, and its secrets reach no report", async () => {
  const requests: any[] = [];
  const { url } = await serve((request, response) => {
    void json(request).then((body: any) => {
      requests.push({ method: request.method, url: request.url, headers: request.headers, body });
      if (body.messages[0].content === "echo")
        response.writeHead(401).end(`Bad ${request.headers.authorization}`);
      else response.end(JSON.stringify({ choices: [{ message: { content: "Hello" } }] }));
    });
  });
  const agent = {
    url: `${url}?q={{input}}`,
    method: "PUT",
    headers: { Authorization: "Bearer ${AGENT_LOGIN}" },
    body: { messages: [{ role: "user", content: "{{input}}" }], session: "test-{{trace_id}}" },
    output_path: "choices[0].message.content",
  };
  const input = 'say "{{trace_id}}" & ${AGENT_LOGIN} $&\n';
  const { verdicts, stdout } = await runSuite(
    [replying("mapped", input, "Hello"), replying("echo", "echo", "Hello")],
    [],
    {
      files: { "spanwarden.yaml": stringify({ agent, concurrency: 1, otlp_port: await freePort() }) },
      env: { AGENT_LOGIN: "s3cret-value" },
    },
  );
  expect(verdicts).toEqual({ mapped: "pass", echo: "inconclusive" });
  expect(requests[0]).toMatchObject({
    method: "PUT",
    url: `/chat?q=${encodeURIComponent(input)}`,
    headers: { authorization: "Bearer s3cret-value" },
    body: {
      messages: [{ content: input }],
      session: `test-${requests[0].headers.traceparent.split("-")[1]}`,
    },
  });
  expect(stdout).toContain("Bad Bearer ${AGENT_LOGIN}");
  expect(stdout).not.toContain("s3cret");
});

test("the settings say where the trace id is", async () => {
  const answer = ({ output, traceId }) => ({ output, meta: { trace: traceId } });
  const { flags } = await httpAgent({ propagate: false, answer });
  const files = { "spanwarden.yaml": "agent: { trace_id_path: meta.trace }" };
  expect((await runSuite([scenario("a", "lookup_order", [NO_REFUND])], flags, { files })).code).toBe(0);
});

test.each([
  [{ headers: { "x-key": "${NOT_SET}" } }, "NOT_SET, which is not set"],
  [{ body: { text: "{{inptu}}" } }, 'Did you mean "input"?'],
  [{ body: { text: "hello" } }, "would never see the input"],
  [{ url: "localhost:3000" }, "whole address"],
])("agent settings %j are refused", async (agent, message) => {
  const settings = { agent: { url: "http://127.0.0.1:1/", ...agent }, otlp_port: await freePort() };
  const cwd = suite([replying("a", "x", "y")], { "spanwarden.yaml": stringify(settings) });
  expect(await spanwarden(["test"], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

test("a port in use is bad input, unless no scenario needs a trace", async () => {
  const { url, port } = await serve((_request, response) => response.end("y"));
  const args = ["test", "--agent-url", url, "--otlp-port", `${port}`];
  const traced = await spanwarden(args, { cwd: suite([scenario("a", "x", [NO_REFUND])]) });
  expect(traced).toMatchObject({ code: 2, stderr: expect.stringContaining(`${port}`) });
  expect((await spanwarden(args, { cwd: suite([replying("a", "x", "y")]) })).code).toBe(0);
});
