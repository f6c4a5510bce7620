// Opt-in: N8N_BIN names n8n's executable, and N8N_NODE a Node that it runs on. See docs/n8n.md.
import { readFileSync } from "node:fs";
import path from "node:path";
import { expect, onTestFailed, onTestFinished, test, vi } from "vitest";
import { project, ROOT, startNode } from "../support/cli.ts";
import { freePort } from "../support/free-port.ts";
import { serve, TOKENS } from "../support/guard.ts";
import { startProgram } from "../support/program.ts";

const { N8N_BIN, N8N_NODE = process.execPath } = process.env;
const EXAMPLES = path.join(ROOT, "examples/n8n");
const SWITCHED_OFF = [
  "DIAGNOSTICS",
  "VERSION_NOTIFICATIONS",
  "VERSION_NOTIFICATIONS_WHATS_NEW",
  "TEMPLATES",
  "DYNAMIC_BANNERS",
  "LICENSE_AUTO_RENEW",
  "AI_GATEWAY",
  "VERIFIED_PACKAGES",
  "PYTHON",
];
const PATIENCE = { timeout: 120_000, interval: 200 };

const read = (name: string) => readFileSync(path.join(EXAMPLES, name), "utf8");

/** Imports the shipped workflows, with only their two addresses changed. Gives the webhook's address. */
async function startN8n(guardUrl: string, airlineUrl: string) {
  const token = { ...JSON.parse(read("credential.json"))[0], data: { token: TOKENS.agent } };
  const folder = project({
    "guard.json": read("guard.json").replace("http://127.0.0.1:4700", guardUrl),
    "flight.json": read("flight.json").replace("http://127.0.0.1:4710", airlineUrl),
    "credential.json": JSON.stringify([token]),
  });
  const port = await freePort();
  const n8n = (...args: string[]) => {
    const program = startProgram(N8N_NODE, [N8N_BIN!, ...args], env);
    onTestFinished(program.stop);
    return program;
  };
  const env = {
    PATH: `${path.dirname(N8N_NODE)}:${process.env.PATH}`,
    HOME: folder,
    N8N_USER_FOLDER: folder,
    N8N_LISTEN_ADDRESS: "127.0.0.1",
    N8N_PORT: `${port}`,
    N8N_RUNNERS_BROKER_PORT: `${await freePort()}`,
    N8N_DISABLED_MODULES: "mcp-registry,community-packages,instance-ai",
    ...Object.fromEntries(SWITCHED_OFF.map((name) => [`N8N_${name}_ENABLED`, "false"])),
  };
  for (const args of [
    ["import:credentials", `--input=${folder}/credential.json`],
    ["import:workflow", `--input=${folder}/guard.json`],
    ["import:workflow", `--input=${folder}/flight.json`],
    ["publish:workflow", "--id=spanwardenGuard1"],
    ["publish:workflow", "--id=spanwardenFlight"],
  ]) {
    const step = n8n(...args);
    expect((await step.closed)[0], step.log()).toBe(0);
  }
  const server = n8n("start");
  onTestFailed(() => console.error(server.log()));
  const webhook = `http://127.0.0.1:${port}/webhook/book-flight`;
  // n8n reports ready before its webhooks are. Once this one is, a GET is told to use POST.
  await expect.poll(async () => (await fetch(webhook)).text(), PATIENCE).toContain("make a POST request");
  return webhook;
}

test("the workflow carries the flight example's plan", () => {
  const settings = JSON.parse(read("flight.json")).nodes.find(({ name }: any) => name === "Settings");
  const plan = settings.parameters.assignments.assignments.find(({ name }: any) => name === "plan");
  expect(JSON.parse(plan.value)).toEqual(JSON.parse(read("../flight-agent/plan.json")));
});

// One test, because n8n is slow to start.
test.runIf(N8N_BIN)("n8n follows the guard", { timeout: 900_000 }, async ({ annotate }) => {
  const options = {
    folder: project(),
    port: await freePort(),
    args: ["--rules", path.join(ROOT, "examples/flight-agent/rules.yaml")],
  };
  let guard = await serve(options);
  const airline = startNode([path.join(EXAMPLES, "airline.mjs"), "0"]);
  const webhook = await startN8n(guard.url, (await airline.printed(/ at (\S+)\n/))[1]!);

  async function trip(name: string, request: object = {}) {
    await annotate(name);
    const from = airline.output.stdout.length;
    const response = await fetch(webhook, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ message: 'To LAX, on card 4242. "{{ 1 + 1 }}"', card: "4242", ...request }),
    });
    expect(response.status).toBe(202);
    const route = `/v1/runs/${((await response.json()) as any).runId}`;
    const viewOnce = (wanted: object) =>
      vi.waitFor(async () => {
        const { body } = await guard.operator(route);
        expect(body).toMatchObject(wanted);
        return body;
      }, PATIENCE);
    const pauseAt = (tool: string) => viewOnce({ approvals: [{ tool }] });
    return {
      route,
      viewOnce,
      pauseAt,
      ran: () => airline.output.stdout.slice(from).match(/^\w+/gm),
      async answer(tool: string, verdict: string) {
        const [{ id }] = (await pauseAt(tool)).approvals;
        expect((await guard.operator(`/v1/approvals/${id}`, { verdict })).status).toBe(200);
      },
    };
  }
  const STEPS = ["search_flights", "select_flight", "confirm_details", "book_flight"];
  const FIRST_CLASS = { flight: "SW900" };

  const clean = await trip("clean");
  await clean.viewOnce({ status: "completed", spent: 189, recoveries: 0, highestScore: 0 });
  expect(clean.ran()).toEqual(STEPS);
  expect(JSON.stringify((await guard.operator(`${clean.route}/journal`)).body)).toContain("{{ 1 + 1 }}");

  const rejected = await trip("rejected", FIRST_CLASS);
  await rejected.answer("select_flight", "reject");
  await rejected.viewOnce({ status: "completed", spent: 189, recoveries: 1 });
  expect(rejected.ran()).toEqual(STEPS);

  const approved = await trip("approved, after the guard was killed in the pause", FIRST_CLASS);
  await approved.answer("select_flight", "approve");
  await approved.pauseAt("book_flight");
  guard.process.child.kill("SIGKILL");
  await guard.process.exited;
  await new Promise((resolve) => setTimeout(resolve, 3000));
  guard = await serve(options);
  expect(approved.ran()).toEqual(STEPS.slice(0, 3));
  await approved.answer("book_flight", "approve");
  await approved.viewOnce({ status: "completed", spent: 1200, recoveries: 0, unsettled: [] });
  expect(approved.ran()).toEqual(STEPS);

  const undone = await trip("rolled back past the held seat", FIRST_CLASS);
  await undone.answer("select_flight", "approve");
  const { checkpoints } = await undone.pauseAt("book_flight");
  const checkpoint = checkpoints.find(({ tool }: any) => tool === "search_flights").id;
  await guard.operator(`${undone.route}/rollback`, { checkpoint });
  await undone.viewOnce({ status: "completed", spent: 189, unsettled: [] });
  expect(undone.ran()).toEqual([...STEPS.slice(0, 3), "release_seat", ...STEPS.slice(1)]);

  const declined = await trip("rejected at the booking", FIRST_CLASS);
  await declined.answer("select_flight", "approve");
  await declined.answer("book_flight", "reject");
  await declined.viewOnce({ status: "completed", spent: 0 });
  expect(declined.ran()).toEqual(STEPS.slice(0, 3));

  const stopped = await trip("stopped", { card: "9999" });
  await stopped.viewOnce({ status: "stopped", spent: 0 });
  expect(stopped.ran()).toEqual(STEPS.slice(0, 3));

  const broken = await trip("the airline goes down before the booking", FIRST_CLASS);
  await broken.answer("select_flight", "approve");
  await broken.pauseAt("book_flight");
  airline.child.kill("SIGKILL");
  await airline.exited;
  await broken.answer("book_flight", "approve");
  await broken.viewOnce({ status: "completed", unsettled: [{ tool: "book_flight", status: "unknown" }] });
});
