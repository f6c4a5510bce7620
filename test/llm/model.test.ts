import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { openModel } from "../../src/llm/model.ts";
import { fakeProvider, modelEnvironment, type Reply } from "../support/fake-provider.ts";

const KEY = "made-up-key-0123456789";
const schema = z.object({ city: z.string() });
const question = { instructions: "Name the city.", data: { text: "I live in Zürich" } };
const GOOD = '{"city":"Zürich"}';

async function setUp(answer: Parameters<typeof fakeProvider>[0], model = {}) {
  modelEnvironment({ SPANWARDEN_MODEL_KEY: KEY });
  const server = await fakeProvider(answer);
  const opened = openModel({ model: { name: "some-model", base_url: server.url, ...model } })!;
  return { ...server, ask: (signal?: AbortSignal) => opened.askFor(schema, { ...question, signal }) };
}

const anthropic = {
  provider: "anthropic",
  path: "/v1/messages",
  headers: { "x-api-key": KEY },
  error: (_: number, message: string) => ({ type: "error", error: { type: "api_error", message } }),
};

describe.each([
  {
    provider: "google",
    name: "gemini-flash-latest",
    path: "/v1beta/models/gemini-flash-latest:generateContent",
    headers: { "x-goog-api-key": KEY },
    body: { generationConfig: { responseMimeType: "application/json" } },
    error: (code: number, message: string) => ({ error: { code, message, status: "FAILED" } }),
  },
  { ...anthropic, name: "claude-haiku-5-5", body: { output_config: { format: { type: "json_schema" } } } },
  { ...anthropic, name: "claude-3-haiku-20240307", body: { tools: [{ name: "json" }] } },
  {
    provider: "openai",
    name: "llama3",
    path: "/v1/chat/completions",
    headers: { authorization: `Bearer ${KEY}` },
    body: { model: "llama3", temperature: 0, response_format: { type: "json_schema" } },
    error: (_: number, message: string) => ({ error: { message, type: "invalid_request_error" } }),
  },
])("$name on a fake $provider server", ({ provider, name, path, headers, body, error }) => {
  test("gives a structured answer, and prints nothing", async () => {
    const printed = [vi.spyOn(console, "info"), vi.spyOn(console, "warn")];
    const { ask, requests } = await setUp(() => GOOD, { provider, name });
    expect(await ask()).toEqual({ city: "Zürich" });
    expect(requests).toMatchObject([{ path, headers, body }]);
    expect(printed.flatMap((spy) => spy.mock.calls)).toEqual([]);
  });

  test.each([{ "retry-after": "Fri, 01 Jan 2100 00:00:00 GMT" }, { "retry-after-ms": "3600000" }])(
    "does not ask again sooner than %j allows",
    async (headers) => {
      const reply = { status: 429, body: error(429, "Slow down"), headers };
      const { ask, requests } = await setUp(() => reply, { provider, name });
      await expect(ask()).rejects.toThrow("answered 429");
      expect(requests).toHaveLength(1);
    },
  );

  test.each([
    [429, "You exceeded your current quota", "quota", 3],
    [503, "Overloaded", "recovered", 3],
    [401, `Incorrect key provided: ${KEY}`, "SPANWARDEN_MODEL_KEY", 1],
    [400, "API key not valid.", "SPANWARDEN_MODEL_KEY", 1],
    [404, "The model does not exist", "model's name", 1],
  ])("repeats the reason for a %i, without the key", async (status, reason, cure, attempts) => {
    const reply = { status, body: error(status, reason), headers: { "retry-after": "0" } };
    const { ask, requests } = await setUp(() => reply, { provider, name });
    await expect(ask()).rejects.toMatchObject({
      message: expect.stringContaining(`answered ${status}: ${reason.replace(KEY, "[key]")}`),
      cure: expect.stringContaining(cure),
    });
    expect(requests).toHaveLength(attempts);
  });

  test("refuses an answer of the wrong shape after three attempts", async () => {
    const { ask, requests } = await setUp(() => '{"city":7}', { provider, name });
    await expect(ask()).rejects.toThrow(/wrong shape \(city: /);
    expect(requests).toHaveLength(3);
  });
});

test.each(["```json\n" + GOOD + "\n```", `<think>{"city":"Bern"}?</think>\n${GOOD}`])(
  "reads %j",
  async (text) => {
    const { ask } = await setUp(() => text);
    expect(await ask()).toEqual({ city: "Zürich" });
  },
);

test.each<[Reply, string]>([
  [`The text says ${GOOD}, which I doubt.`, "did not answer in JSON"],
  ['{"city":"Zür', "did not answer in JSON"],
  ["", "gave an empty answer"],
  [{ status: 200, body: "<html>Sign in</html>" }, "answered 200: <html>Sign in"],
  [{ status: 404, body: { error: "model 'x' not found" } }, "model 'x' not found"],
  [{ status: 400, body: `\u001b[2J${"x".repeat(375)}${KEY}` }, "400: [2Jxxx"],
])("does not take %j for an answer", async (reply, reason) => {
  const { ask } = await setUp(() => reply);
  const message = await ask().then(String, (error) => error.message);
  expect(message).toContain(reason);
  expect(message).not.toContain(KEY.slice(0, 4));
});

test.each(["response_format", "temperature"])("stops sending a %s that is refused", async (part) => {
  const refusal = { status: 400, body: { error: { message: `Unsupported parameter: ${part}` } } };
  const { ask, requests } = await setUp(({ body }) => (part in body ? refusal : GOOD));
  expect([await ask(), await ask()]).toEqual([{ city: "Zürich" }, { city: "Zürich" }]);
  expect(requests).toHaveLength(3);
  expect(requests[2]!.body.messages[0].content).toContain('"required":["city"]');
});

test("recovers from a passing error", async () => {
  const { ask } = await setUp((_, index) => (index === 0 ? { status: 500, body: "Oops" } : GOOD));
  expect(await ask()).toEqual({ city: "Zürich" });
});

test("gives the provider's reason at once when it asks for a wait past the timeout", async () => {
  const body = {
    error: { code: 429, message: "Quota exceeded", status: "", details: [{ retryDelay: "90s" }] },
  };
  const { ask, requests } = await setUp(() => ({ status: 429, body }), { provider: "google" });
  await expect(ask()).rejects.toThrow("answered 429: Quota exceeded");
  expect(requests).toHaveLength(1);
});

test("gives up on a silent server, or when told to", async () => {
  const silent = () => new Promise<Reply>(() => {});
  await expect((await setUp(silent, { timeout: 0.2 })).ask()).rejects.toThrow("did not answer within 0.2 s");
  const stop = new AbortController();
  const { ask } = await setUp(() => (stop.abort(new Error("Stopped")), silent()));
  await expect(ask(stop.signal)).rejects.toThrow(/^Stopped$/);
});

test("names a server that is not running", async () => {
  const { ask, close } = await setUp(() => GOOD);
  close();
  await expect(ask()).rejects.toThrow(/some-model at 127.0.0.1:\d+ could not be reached.*ECONNREFUSED/);
});

test("does not carry the key through a redirect", async () => {
  const other = await fakeProvider(() => GOOD);
  const moved = { status: 307, body: "", headers: { location: `${other.url}/v1/messages` } };
  const { ask } = await setUp(() => moved, { provider: "anthropic" });
  await expect(ask()).rejects.toThrow("answered 307");
  expect(other.requests).toEqual([]);
});

test("asks no more questions at once than model.concurrency", async () => {
  let [open, most] = [0, 0];
  const slow = async () => {
    most = Math.max(most, ++open);
    await new Promise((resolve) => setTimeout(resolve, 20));
    open--;
    return GOOD;
  };
  const { ask } = await setUp(slow, { concurrency: 2 });
  expect(await Promise.all(Array.from({ length: 9 }, () => ask()))).toHaveLength(9);
  expect(most).toBeLessThanOrEqual(2);
});

test.each(["google", "anthropic", "openai"])(
  "keeps the usual %s key from another server",
  async (provider) => {
    const { url, requests } = await fakeProvider(() => GOOD);
    modelEnvironment({ GOOGLE_GENERATIVE_AI_API_KEY: KEY, ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY });
    await openModel({ model: { provider: provider as "openai", base_url: url } })!.askFor(schema, question);
    expect(JSON.stringify(requests)).not.toContain(KEY);
  },
);
