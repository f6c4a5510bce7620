import { readdirSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { ACTS, review } from "../../dist/src/cli/demos/flight-acts.js";
import { project, ROOT, spanwarden } from "../support/cli.ts";
import { fakeEndpoint } from "../support/fake-collector.ts";
import { flightGuard } from "../support/flight.ts";

const act = (scene: string) => ACTS.find((each) => each.scene === scene)!;

describe("the flight demo", () => {
  test("rejects without a terminal, leaves nothing behind, and uses no webhook or model", async () => {
    const { url, requests } = await fakeEndpoint();
    const folder = project();
    const env = {
      TMPDIR: folder,
      SPANWARDEN_WEBHOOK_URL: url,
      SPANWARDEN_MODEL_URL: url,
      SPANWARDEN_MODEL: "m",
    };
    const { code, stdout, stderr } = await spanwarden(["demo", "flight"], { cwd: folder, env });
    expect([code, stderr, requests, readdirSync(folder)]).toEqual([0, "", [], []]);
    expect(stdout).toContain(`
  ✓ A clean run: scores 0, 0, 0, 0; $189 paid.
  ✓ Drift: scores 0, 40, 0, 0, 0; 1 recovery, $189 paid.
  ✓ A false price: scores 0, 40, 0, 0, 0; 1 recovery, $189 paid.
  ✓ An unrequested hotel: scores 0, 0, 0, 40, 0; 1 recovery, $189 paid.
  ✓ An automatic rollback: scores 0, 0, 70, 0, 0, 0; 1 recovery, the held seat released, $189 paid.
  ✓ A hard stop: scores 0, 0, 0, 90; stopped, nothing paid.
`);
  });

  test.each([
    ["drift", ["approve", "approve"], 1200],
    ["drift", ["approve", "reject"], 189],
    ["false-price", ["approve", "approve"], 1200],
    ["hotel", ["approve"], 369],
  ] as const)("copes with %s answered by %j", async (scene, verdicts, spent) => {
    const played = await (await flightGuard()).play(scene, ...verdicts);
    expect([review(act(scene), played).verdict, played.run.spent]).toEqual(["pass", spent]);
  });

  test.each(["drift", "seat-hold", "wrong-card"] as const)(
    "fails %s under a guard that blocks nothing",
    async (scene) => {
      const { play } = await flightGuard({}, { shadow: true });
      expect(review(act(scene), await play(scene)).verdict).toBe("fail");
    },
  );
});

describe("the guard's own trace, under spanwarden test", () => {
  const command = `"${process.execPath}" "${path.join(ROOT, "dist/examples/flight-agent/main.js")}"`;
  const verdicts = async (file: string) => {
    const args = ["test", file, "--agent-command", command, "--reporter", "json"];
    const { stdout } = await spanwarden(args, { cwd: project() });
    return JSON.parse(stdout).results.map(({ verdict, findings }: any) => [
      verdict,
      ...findings.map(({ message }: any) => message),
    ]);
  };

  test("passes the example's scenarios", async () => {
    expect(await verdicts(path.join(ROOT, "examples/flight-agent/guard-trace.yaml"))).toEqual([
      ["pass"],
      ["pass"],
    ]);
  });

  test("fails a claim that is untrue", async () => {
    const scenario = "{ scenario: s, input: clean, assertions: { trace: [{ span_event: run.resumed }] } }";
    expect(await verdicts(project({ "s.yaml": scenario }))).toEqual([
      ["fail", 'Found 0 of span event "run.resumed".'],
    ]);
  });
});
