// `test` and what is built on its results, as whole commands and through the dashboard's routes.
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { againstAgent, BAD, GOOD, measureSuite, writeSuite } from "../refunds.mjs";
import { folder } from "../scratch.mjs";
import { serve } from "../servers.mjs";
import { command, tenfold, testSupport } from "./tenfold.mjs";

const AGENT = path.join(import.meta.dirname, "../../test/testing/scripted-agent.mjs");
const ALL_REPORTS = ["json", "junit", "markdown", "html"].map((name) => `--reporter ${name}=report.${name}`);

const test = (flags, options) => () => measureSuite({ flags: flags.split(" "), runs: 1, ...options });

function suiteOf(size, inputAt) {
  const cwd = folder();
  writeSuite(cwd, size, inputAt);
  return cwd;
}

await tenfold(100, "scenarios, one in ten failing", async (size) => {
  const cwd = suiteOf(size, (index) => (index % 10 ? GOOD : BAD));
  const { get, stop } = await serve(cwd);
  let suite;
  return {
    "test --save-baseline": test("--save-baseline baseline.json", { cwd, exitCode: 1 }),
    "test --baseline": test("--baseline baseline.json", { cwd, exitCode: 1 }),
    "test with four reports": test(ALL_REPORTS.join(" "), { cwd, exitCode: 1 }),
    "test --regrade": command("test suite.yaml --regrade", { cwd, exitCode: 1 }),
    mutate: command("mutate --scenarios suite.yaml --min-caught 1%", { cwd }),
    "GET /v1/suites, first time": async () => ([suite] = (await get("/v1/suites")).suites),
    "GET /v1/suites/:id": () => get(`/v1/suites/${suite.id}`),
    "GET /v1/suites/:id/results/:index": () => get(`/v1/suites/${suite.id}/results/0`),
    after: stop,
  };
});

await tenfold(100, "attempts at one scenario", (size) => ({
  "test --repeat": test(`--repeat ${size}`, { cwd: suiteOf(1) }),
}));

await tenfold(100, "calls in one scenario's trace", (size) => ({
  test: test("--concurrency 1", {
    cwd: suiteOf(1, () => GOOD + Array.from({ length: size }, (_, tool) => ` tool_${tool}`).join("")),
  }),
}));

await tenfold(2, "scenarios, each a new agent process", (size) => {
  const cwd = suiteOf(size);
  writeFileSync(path.join(cwd, "agent"), `#!/bin/sh\nexec "${process.execPath}" "${AGENT}"`, { mode: 0o700 });
  return { "test --agent-command": command("test suite.yaml --agent-command ./agent", { cwd }) };
});

const { fakeProvider } = await testSupport("fake-provider");
await tenfold(50, "scenarios with a judge, on a fake provider", async (size) => {
  const cwd = suiteOf(size);
  const file = path.join(cwd, "suite.yaml");
  writeFileSync(
    file,
    readFileSync(file, "utf8").replaceAll("contains: refund", (_, at) => `judge: Confirms refund ${at}`),
  );
  const { url, close } = await fakeProvider(() => JSON.stringify({ reason: "It does.", verdict: "pass" }));
  writeFileSync(path.join(cwd, "spanwarden.yaml"), `model: { name: fake, base_url: "${url}/v1" }`);
  const judged = test("--concurrency 4", { cwd });
  return { test: judged, "test again, from the judge's cache": judged, after: close };
});

const { startFakeSignoz } = await testSupport("fake-signoz");
await tenfold(30, "scenarios through a fake SigNoz, whose own time is included", async (size) => {
  const signoz = await startFakeSignoz();
  const options = { cwd: suiteOf(size), env: { ...process.env, ...signoz.env } };
  const measure = (url) => command(`test suite.yaml --source signoz --agent-url ${url}`, options)();
  return {
    "test --source signoz": () => againstAgent(measure, { port: new URL(signoz.otlpUrl).port }),
    after: signoz.close,
  };
});
