import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { project, ROOT, spanwarden, startNode, startSpanwarden } from "../support/cli.ts";
import { fakeProvider } from "../support/fake-provider.ts";

test("the demo passes from any folder, spends no key and leaves no files", async () => {
  const { url, requests } = await fakeProvider(() => "unused");
  const [cwd, temporary] = [project({ "spanwarden.yaml": "not: [valid" }), project()];
  const env = { TMPDIR: temporary, PATH: "", OPENAI_API_KEY: "made-up-key", OPENAI_BASE_URL: url };
  const { code, stdout } = await spanwarden(["demo", "support"], { cwd, env });
  expect(stdout).toContain(`
  ✓ The good agent passes every check.
  ✓ A lookup loop fails on max_tool_repeats alone.
  ✓ A skipped lookup fails on tool_called:lookup_order alone.
  ✓ A padded prompt fails on max_total_tokens alone.
`);
  expect(stdout).toMatch(/#5 lookup_order.*\n(.*\n)*.*#6 issue_refund/);
  expect(stdout.match(/The customer reads: "I'm sorry.*refunded \$49.90/g)).toHaveLength(4);
  expect(code).toBe(0);
  expect([requests, readdirSync(cwd), readdirSync(temporary)]).toEqual([[], ["spanwarden.yaml"], []]);
});

test("the demo fails when a bug goes unnoticed, or breaks a second rule", async () => {
  const copy = project();
  for (const name of ["dist", "examples", "package.json"]) {
    cpSync(path.join(ROOT, name), path.join(copy, name), { recursive: true });
  }
  symlinkSync(path.join(ROOT, "node_modules"), path.join(copy, "node_modules"), "junction");
  const scenario = path.join(copy, "examples/support-agent/scenarios/refund.yaml");
  writeFileSync(
    scenario,
    readFileSync(scenario, "utf8").replace("max_total_tokens: 8000", "max_model_calls: 4"),
  );

  const { code, stdout } = await startNode([path.join(copy, "dist/src/cli/main.js"), "demo", "support"])
    .exited;
  expect(stdout).toMatch(/✗ A lookup loop: .*got fail on .*max_model_calls/);
  expect(stdout).toMatch(/✗ A padded prompt: .*got pass/);
  expect(code).toBe(1);
});

test("an interrupted demo does not pass, and cleans up", async () => {
  const temporary = project();
  const demo = startSpanwarden(["demo", "support"], { env: { TMPDIR: temporary } });
  await demo.printed(/scenarios against/);
  demo.child.kill("SIGINT");
  expect((await demo.exited).code).toBe(3);
  expect(readdirSync(temporary)).toEqual([]);
});

test.each([
  [["demo", "suport"], "support"],
  [["demo", "support", "--live"], "--live needs one of GEMINI_API_KEY"],
])("%j is bad input", async (args, message) => {
  expect(await spanwarden(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
