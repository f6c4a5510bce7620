import { expect, test } from "vitest";
import { findEndpoint } from "../../src/llm/endpoint.ts";
import { openModel } from "../../src/llm/model.ts";
import { loadSettings } from "../../src/settings/settings.ts";
import { project } from "../support/cli.ts";
import { modelEnvironment } from "../support/fake-provider.ts";

test("a provider's key alone gives a model only to a caller that asks for that", () => {
  modelEnvironment({ GEMINI_API_KEY: "", ANTHROPIC_API_KEY: "a" });
  expect(openModel({})).toBeUndefined();
  expect(openModel({}, { orProviderKey: true })?.url).toBe("https://api.anthropic.com/v1");
  expect(openModel({ model: { provider: "anthropic" } })?.url).toBe("https://api.anthropic.com/v1");
});

const LOCAL = "http://127.0.0.1:11434";

test.each([
  [{ name: "gemini-x" }, { OPENAI_API_KEY: "o", GEMINI_API_KEY: "g\n" }, { provider: "google", key: "g" }],
  [{}, { SPANWARDEN_MODEL: "claude-x" }, { provider: "anthropic", keyVariable: "ANTHROPIC_API_KEY" }],
  [
    { name: "a", base_url: LOCAL },
    { SPANWARDEN_MODEL: "gemini-x" },
    { name: "gemini-x", url: `${LOCAL}/v1` },
  ],
  [
    {},
    { SPANWARDEN_MODEL_URL: `${LOCAL}/api/`, SPANWARDEN_MODEL_KEY: "s" },
    { url: `${LOCAL}/api`, key: "s" },
  ],
  [{}, { OPENAI_API_KEY: "o", OPENAI_BASE_URL: LOCAL }, { url: `${LOCAL}/v1`, key: "o" }],
  [{ base_url: "https://api.openai.com/v1" }, { OPENAI_API_KEY: "o" }, { key: "o" }],
  [{ base_url: LOCAL, key_env: "MINE" }, { MINE: "m" }, { key: "m" }],
  [{ name: "a", key_env: "MINE" }, { OPENAI_API_KEY: "o" }, { key: undefined, keyVariable: "MINE" }],
])("%j with %j", (choice, variables, expected) => {
  modelEnvironment(variables);
  expect(findEndpoint(choice, true)).toMatchObject(expected);
});

test.each([
  [{ SPANWARDEN_MODEL_PROVIDER: "antropic" }, 'Did you mean "anthropic"?'],
  [{ SPANWARDEN_MODEL_URL: "localhost:11434" }, "must start with http://"],
  [{ SPANWARDEN_MODEL_URL: "http://me:secret@127.0.0.1/v1" }, /^(?!.*secret).*no user, password/],
])("refuses %j", (variables, message) => {
  modelEnvironment(variables);
  expect(() => openModel({})).toThrow(message);
});

test("a key pasted into the settings is refused, and not repeated", () => {
  const folder = project({ "s.yaml": "model:\n  key_env: sk-secret\n" });
  expect(() => loadSettings(`${folder}/s.yaml`)).toThrow(/^(?!.*secret).*s.yaml:2:12: "key_env" must name/);
});
