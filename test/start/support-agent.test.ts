import path from "node:path";
import { expect, test } from "vitest";
import { ROOT, spanwarden, startNode } from "../support/cli.ts";
import { fakeProvider } from "../support/fake-provider.ts";
import { freePort } from "../support/free-port.ts";

const cwd = path.join(ROOT, "examples/support-agent");

test("the example passes its scenarios over HTTP", async () => {
  const port = String(await freePort());
  const agent = startNode([path.join(ROOT, "dist/examples/support-agent/main.js"), "--port", "0"], {
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${port}` },
  });
  const [, url] = await agent.printed(/on scripted-model: (\S+)\n/);
  expect((await fetch(url!, { method: "POST", body: "{" })).status).toBe(400);
  const args = ["test", "--no-judge", "--agent-url", url!, "--otlp-port", port];
  expect(await spanwarden(args, { cwd })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("3 passed"),
  });
});

test("with a key, the loop runs on that provider (here a fake one) and records its token counts", async () => {
  const { url, requests } = await fakeProvider((_, turn) => {
    const name = ["lookup_order", "issue_refund"][turn];
    const call = { id: `c${turn}`, function: { name, arguments: '{"order_id":"123"}' } };
    const message = name ? { tool_calls: [call] } : { content: "Sorry! I refunded $49.90." };
    const choices = [{ message, finish_reason: name ? "tool_calls" : "stop" }];
    return { status: 200, body: { choices, usage: { prompt_tokens: 3000, completion_tokens: 1 } } };
  });
  const { stdout } = await spanwarden(["test", "scenarios/refund.yaml", "--no-judge", "--reporter", "json"], {
    cwd,
    env: { OPENAI_API_KEY: "made-up-key", OPENAI_BASE_URL: `${url}/v1` },
  });
  expect(JSON.parse(stdout).results[0].findings).toMatchObject([
    { rule: "max_total_tokens", message: expect.stringMatching(/9,?003/) },
  ]);
  expect(requests[1]!.body.messages.at(-1)).toMatchObject({
    role: "tool",
    content: expect.stringContaining("teapot"),
  });
});
