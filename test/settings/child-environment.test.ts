import { expect, test } from "vitest";
import { project, spanwarden } from "../support/cli.ts";

test.each([
  ["JUDGE_KEY", "[][theirs]"],
  ["OPENAI_API_KEY", "[ours][theirs]"],
])("with the model's key in %s, an agent sees %s", async (variable, seen) => {
  const cwd = project({
    "spanwarden.yaml": `model: {provider: openai, name: m, key_env: ${variable}}`,
    "s.yaml": `{scenario: s, input: hi, assertions: {output: [{equals: "${seen}"}]}}`,
  });
  const command = 'echo "[$JUDGE_KEY][$OPENAI_API_KEY]"';
  const env = { JUDGE_KEY: "ours", OPENAI_API_KEY: "theirs" };
  expect(await spanwarden(["test", "s.yaml", "--agent-command", command], { cwd, env })).toMatchObject({
    code: 0,
  });
});
