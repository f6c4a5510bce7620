import { expect, test } from "vitest";
import {
  button,
  eventually,
  expectAccessible,
  goTo,
  PHONE,
  seen,
  withBrowser,
} from "../dashboard/browser.ts";
import { FLIGHT_RULES, flightRun } from "../dashboard/support.ts";
import { project, startSpanwarden } from "../support/cli.ts";
import { fakeProvider } from "../support/fake-provider.ts";
import { FLIGHT_PLAN, serve, TOKENS } from "../support/guard.ts";

const open = withBrowser();
const WIDER_PLAN = { ...FLIGHT_PLAN, maxBudget: 650 };

async function dashboard(options?: Parameters<typeof open>[1], env?: Record<string, string>) {
  const guard = await serve({ rules: FLIGHT_RULES, env });
  const page = await open((await guard.process.printed(/Dashboard: (\S+)\n/))[1]!, options);
  await seen(page, "Nothing needs you");
  return { guard, page, card: (id: string) => page.getByRole("article", { name: `Goal of ${id}` }) };
}

test("a pause appears live, and is approved by keyboard or rejected with a signed note", async () => {
  const { guard, page, card } = await dashboard();
  expect(page.url()).toBe(`${guard.url}/`);
  const [one, two] = [await flightRun(guard, "one"), await flightRun(guard, "two")];
  await one.drift();
  await two.drift();
  for (const text of ["select_flight", '"price": 1200', "at most $400", "plan.max-price"])
    await seen(card("one"), text);
  await eventually(() => page.title()).toBe("(2) Spanwarden");

  await eventually(() => button(card("one"), "Approve").isEnabled()).toBe(true);
  await card("one").getByLabel("Note").focus();
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await eventually(async () => (await one.drift()).decision).toBe("allow");

  await page.getByLabel("Sign my decisions as").fill("on-call");
  await card("two").getByLabel("Note").fill("Too dear");
  await button(card("two"), "Reject & recover").click();
  await eventually(async () => (await two.drift()).decision).toBe("rollback");
  await seen(page, "Nothing needs you");
  await goTo(page, "runs/two");
  await page.reload();
  await seen(page, "Rejected by on-call: “Too dear”");
  await goTo(page, "health");
  await seen(page.getByRole("row", { name: /plan.max-price/ }), "50%");
});

test.each([
  ["a mouse", undefined],
  ["a finger", PHONE],
])("live updates neither lose a note nor move a button from under %s", async (_, options) => {
  const { guard, page, card } = await dashboard(options);
  const [above, mine, later] = [
    await flightRun(guard, "above"),
    await flightRun(guard, "mine"),
    await flightRun(guard, "later"),
  ];
  const { approvalId } = await above.drift();
  await mine.drift();
  await card("mine").getByLabel("Note").fill("Half a thought");
  const approve = button(card("mine"), "Approve");
  await (options ? approve.scrollIntoViewIfNeeded() : approve.hover());
  const before = await approve.boundingBox();

  await guard.operator(`/v1/approvals/${approvalId}`, { verdict: "reject" });
  await later.drift();
  await seen(card("above"), "Settled elsewhere");
  await card("later").waitFor();
  // Longer than a settled card stays when nobody is near.
  await page.waitForTimeout(4000);
  expect(await approve.boundingBox()).toEqual(before);

  await goTo(page, "runs");
  await goTo(page, "");
  expect(await card("mine").getByLabel("Note").inputValue()).toBe("Half a thought");
  await approve.dblclick();
  await seen(card("mine"), "Approved");
  expect([(await mine.drift()).decision, (await later.drift()).decision]).toEqual(["allow", "pause"]);
});

test("a wider plan is shown as differences, and an unknown outcome is settled after a second look", async () => {
  const { guard, page, card } = await dashboard();
  const [replanned, lost] = [await flightRun(guard, "replanned"), await flightRun(guard, "lost")];
  await guard.agent(`${replanned.route}/plan`, { plan: { ...WIDER_PLAN, goal: "Goal of replanned" } });
  await lost.upToBooking();
  await lost.run("book", "book_flight", { price: 189 }, null);
  await eventually(() => card("replanned").locator("del, ins").allTextContents()).toEqual([
    "Budget: $400",
    "Budget: $650",
  ]);
  await button(card("replanned"), "Approve").click();
  await eventually(async () => (await guard.operator(replanned.route)).body.budget).toBe(650);

  await button(card("lost"), "It did not happen").click();
  await seen(page.getByRole("dialog"), "could then happen twice");
  expect((await guard.operator(lost.route)).body.spent).toBe(189);
  await button(page, "Settle").click();
  await eventually(async () => (await guard.operator(lost.route)).body).toMatchObject({
    spent: 0,
    unsettled: [],
  });
});

test("a run is rolled back to a checkpoint and stopped from its page, which links to SigNoz", async () => {
  const { guard, page } = await dashboard(undefined, { SIGNOZ_URL: `${(await serve()).url}/signoz/` });
  const flight = await flightRun(guard, "a/b #1?");
  await flight.upToBooking();
  await page.getByRole("link", { name: /Goal of a\/b/ }).click();
  await seen(page, "3 of 4 done");
  const { traceId } = (await guard.operator(flight.route)).body;
  expect(await page.getByRole("link", { name: "Open in SigNoz" }).getAttribute("href")).toMatch(
    new RegExp(`\\d/signoz/trace/${traceId}$`),
  );

  await button(page, "Roll back to after search_flights").click();
  await seen(page.getByRole("dialog"), "release_seat");
  await button(page.getByRole("dialog"), "Roll back").click();
  await seen(page, "1 of 4 done");
  await button(page, "Stop run").click();
  await button(page, "Stop").click();
  await seen(page, /^Stopped: /);
});

test("the page says when it is offline, and catches up with no gap or repeat", async () => {
  const { guard, page } = await dashboard();
  const flight = await flightRun(guard, "trip");
  await goTo(page, "runs/trip?tab=journal");
  await seen(page, "call_ended");
  guard.process.child.kill("SIGKILL");
  await seen(page, "No live connection");

  const elsewhere = await serve({ rules: FLIGHT_RULES, folder: guard.folder });
  await elsewhere.agent(`${flight.route}/calls`, {
    callId: "drift",
    tool: "select_flight",
    args: { price: 1200 },
  });
  await serve({ rules: FLIGHT_RULES, folder: guard.folder, port: Number(new URL(guard.url).port) });
  await button(page, "Approve").waitFor();
  await eventually(() => page.locator("summary code").allTextContents()).toEqual([
    "run_started",
    "call_decided",
    "call_ended",
    "call_decided",
  ]);
  await page.getByText("No live connection").waitFor({ state: "detached" });
});

test("a drafted plan is rejected, and an undo that failed is done by hand", async () => {
  const steps = [
    {
      id: "search",
      description: "Look for fares",
      tool: "search_flights",
      maxPrice: null,
      irreversible: false,
      targets: null,
    },
  ];
  const model = await fakeProvider(() => JSON.stringify({ maxBudget: 400, currency: "USD", steps }));
  const { guard, page, card } = await dashboard(undefined, {
    SPANWARDEN_MODEL: "openai/fake",
    SPANWARDEN_MODEL_URL: model.url,
    SPANWARDEN_MODEL_KEY: "fake-key",
  });
  expect((await guard.agent("/v1/runs", { id: "draft", goal: "Goal of draft" })).body).toHaveProperty(
    "approvalId",
  );
  await seen(card("draft"), "1. search_flights · Look for fares");
  await button(card("draft"), "Reject plan").click();
  await eventually(async () => (await guard.operator("/v1/runs/draft")).body.status).toBe("stopped");

  const held = await flightRun(guard, "held");
  await held.upToBooking();
  const [undo] = (await guard.operator(`${held.route}/rollback`, { checkpoint: 0 })).body.undo;
  await held.run(undo.callId, undo.tool, undo.args, false);
  await seen(card("held"), "release_seat");
  await button(card("held"), "It is undone").click();
  await button(page, "Settle").click();
  await eventually(async () => (await guard.operator(held.route)).body.status).toBe("running");
});

test("with WebSockets blocked, a pause still appears, with what a rejection cannot take back", async () => {
  const { guard, page, card } = await dashboard();
  await page.routeWebSocket(/live/, (socket) => socket.close());
  await page.reload();
  await seen(page, "No live connection");
  const flight = await flightRun(guard, "booked");
  await flight.upToBooking();
  await flight.run("book", "book_flight", { price: 189 });
  await flight.ask("hotel", "book_hotel", { price: 1 });
  await seen(card("booked"), /^book_flight \$189$/);
});

test("a dropped step is shown where it stood, and a run with a card is not listed beside it", async () => {
  const { guard, page, card } = await dashboard();
  const [{ route }] = [await flightRun(guard, "short"), await flightRun(guard, "calm")];
  const steps = FLIGHT_PLAN.steps.filter(({ id }) => id !== "confirm");
  await guard.agent(`${route}/plan`, { plan: { ...FLIGHT_PLAN, steps } });
  await seen(card("short"), "Wider plan");
  expect(await card("short").innerText()).toMatch(/2\. select_flight.*3\. confirm_details.*4\. book_flight/s);
  await page.getByRole("link", { name: "Goal of calm" }).waitFor();
  expect(await page.getByRole("link", { name: "Goal of short" }).count()).toBe(0);
});

test("runs are filtered and paged by address", async () => {
  const { guard, page } = await dashboard();
  for (let index = 0; index < 60; index++)
    await guard.agent("/v1/runs", { agent: index < 3 ? "rare" : "common" });
  await (await flightRun(guard, "paused")).drift();
  const rows = () => page.locator("tbody tr").count();
  await goTo(page, "runs");
  await page.getByRole("link", { name: "Older" }).click();
  await eventually(rows).toBe(11);
  await page.getByLabel("Filter by agent").fill("rare");
  await page.keyboard.press("Enter");
  await page.reload();
  await eventually(rows).toBe(3);
  await goTo(page, "runs?status=paused");
  await eventually(rows).toBe(1);
  await goTo(page, "runs/none");
  await seen(page, 'There is no run "none".');
});

test("without the operator's token the page shows nothing, and says why", async () => {
  const { url } = await serve();
  const page = await open(`${url}/#token=${TOKENS.agent}`);
  await seen(page, "This needs the operator's token");
  await expectAccessible(page);
  await page.getByLabel("Operator's token").fill(TOKENS.operator);
  await page.keyboard.press("Enter");
  await seen(page, "Nothing needs you");
  await button(page, "Sign out").click();
  await page.reload();
  await button(page, "Sign in").waitFor();
});

test.each([
  ["desktop", undefined],
  ["phone", PHONE],
])("on a %s every view is accessible, and an agent's text stays text", async (_, options) => {
  const { guard, page } = await dashboard(options);
  const markup = `<img src="x"><b>${"long".repeat(60)}</b>`;
  const odd = await flightRun(guard, "odd", markup);
  await odd.ask("odd", "<i>tool</i>", { to: "safe\u202egpj.exe", markup });
  const lost = await flightRun(guard, "lost");
  await lost.upToBooking();
  await lost.run("book", "book_flight", { price: 189 }, null);
  await guard.agent(`${lost.route}/plan`, { plan: WIDER_PLAN });
  for (const [route, text] of [
    ["", "Wider plan"],
    ["runs", markup],
    ["runs/odd", "safe\\u202egpj.exe"],
    ["runs/lost?tab=journal", "outcome_unknown"],
    ["health", "plan.unplanned-tool"],
    ["tests", "No suites yet"],
  ] as const) {
    await goTo(page, route);
    await seen(page, text);
    await eventually(() => page.locator("button:disabled").count()).toBe(0);
    expect(await page.locator("img, b, i").count()).toBe(0);
    await expectAccessible(page);
  }
});

test("the demo's buttons start runs, and a rejected drift recovers", async () => {
  const demo = startSpanwarden(["demo", "--ui"], { env: { TMPDIR: project() } });
  const page = await open((await demo.printed(/Dashboard: (\S+)\n/))[1]!);
  await button(page, "Start run").waitFor();
  await button(page, "Start run with drift").click();
  const run = await page.getByRole("article").getByRole("link").textContent();
  await button(page, "Reject & recover").click();
  await goTo(page, `runs/${run}`);
  for (const text of ["then recovered", "4 of 4 done", "Completed"]) await seen(page, text);
});
