import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { button, eventually, expectAccessible, PHONE, seen, withBrowser } from "../dashboard/browser.ts";
import { project, spanwarden, startSpanwarden } from "../support/cli.ts";
import { fakeProvider } from "../support/fake-provider.ts";
import { serve, TOKENS } from "../support/guard.ts";
import { httpAgent, NO_REFUND, ORDERED, scenario, suite, transcript } from "../testing/support.ts";

const open = withBrowser();
const BAD = scenario("refunds unasked", "model:321 lookup_order refund:99", [NO_REFUND]);

async function report(args: string[], cwd: string, env?: Record<string, string>) {
  await spanwarden([...args, "--reporter", "html=report.html"], { cwd, env });
  return pathToFileURL(path.join(cwd, "report.html")).href;
}

test("a suite in another process is followed as it runs, down to the offending span", async () => {
  const { url, data } = await serve();
  const page = await open(`${url}/#token=${TOKENS.operator}`);
  await page.getByRole("link", { name: "Tests" }).click();
  await seen(page, "No suites yet");
  const cwd = suite([
    BAD,
    scenario("good", "lookup_order issue_refund", [ORDERED]),
    scenario("stuck", "hang", [NO_REFUND]),
  ]);
  const running = startSpanwarden(["test", ...(await httpAgent()).flags, "--data", data], { cwd });
  await seen(page, "1 failed, 1 passed, 1 to go");
  await expectAccessible(page);
  await page.getByRole("link", { name: /1 to go/ }).click();
  await seen(page, "waiting for the reply");
  await expectAccessible(page);
  running.child.kill("SIGINT");
  await seen(page, "Interrupted before this scenario had finished.");

  await page.getByRole("link", { name: /refunds unasked/ }).click();
  const span = page.getByRole("region", { name: "Selected span" });
  await seen(span, '"amount": 99');
  expect(await page.getByRole("option", { name: /offending/ }).allTextContents()).toEqual([
    expect.stringContaining("issue_refund"),
  ]);
  await seen(page, "passed in 0 of 1 suite");
  await expectAccessible(page);
  await page.getByRole("listbox").focus();
  for (const key of ["Home", "ArrowDown"]) await page.keyboard.press(key);
  await seen(span, "321 in, 20 out");
  await eventually(() => page.url()).toContain(await span.locator("dd code").textContent());
  await page.reload();
  await seen(span, "321 in, 20 out");
});

test("the HTML report works offline and on a phone, with the judge's reasons and the agent's text as text", async () => {
  const judge = await fakeProvider(({ body }) =>
    JSON.stringify(
      JSON.stringify(body).includes("Is brief")
        ? { reason: "It is one line.", verdict: "pass" }
        : { reason: "It never says sorry.", verdict: "fail" },
    ),
  );
  const markup = "</script><!--<script><b>bold</b>";
  const cwd = suite([
    BAD,
    scenario(markup, markup, [NO_REFUND], [{ judge: "Apologizes" }, { judge: "Is brief" }]),
  ]);
  const env = {
    SPANWARDEN_MODEL: "openai/fake",
    SPANWARDEN_MODEL_URL: judge.url,
    SPANWARDEN_MODEL_KEY: "fake-key",
  };
  const page = await open(await report(["test", "--repeat", "2", ...(await httpAgent()).flags], cwd, env), {
    ...PHONE,
    offline: true,
  });
  await seen(page, "0 of 2 scenarios passed");
  await expectAccessible(page);
  await page.getByLabel("Find a name").fill("bold");
  await eventually(() => page.locator("tbody tr").count()).toBe(1);
  await page.getByRole("link", { name: markup }).click();
  await page.getByRole("link", { name: "Attempt 2" }).click();
  for (const text of ["It never says sorry.", "It is one line."]) await seen(page, text);
  expect([
    await page.getByRole("heading", { level: 1 }).textContent(),
    await page.locator("b").count(),
  ]).toEqual([markup, 0]);
  await expectAccessible(page);
});

test("check reports a transcript as its steps", async () => {
  const cwd = project({
    "runs.jsonl": transcript("chat-1", ["lookup_order", "issue_refund"]),
    "rules.yaml": "rules: [{ tool_not_called: issue_refund }]",
  });
  const page = await open(await report(["check", "runs.jsonl", "--rules", "rules.yaml"], cwd));
  await page.getByRole("link", { name: /chat-1/ }).click();
  await eventually(() => page.getByRole("option").allTextContents()).toEqual([
    "UserRefund order 123",
    'lookup_order#0{"id":123}',
    'issue_refund#1{"id":123}',
    "ReplyDone.",
  ]);
});

test("of a trace with 10,000 spans only the rows in view are drawn, and the offender is among them", async () => {
  const spans = Array.from({ length: 10_000 }, (_, index) => ({
    traceId: "ab".repeat(16),
    spanId: (index + 1).toString(16).padStart(16, "0"),
    // Each span is inside the one before.
    parentSpanId: index === 0 ? "" : index.toString(16).padStart(16, "0"),
    name: `step ${index}`,
    startTimeUnixNano: `${1e12 + index * 1e6}`,
    endTimeUnixNano: `${2e12 - index * 1e6}`,
    attributes: Object.entries(
      index === 7000 ? { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "issue_refund" } : {},
    ).map(([key, stringValue]) => ({ key, value: { stringValue } })),
  }));
  const cwd = project({
    "trace.json": JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] }),
    "rules.yaml": "rules: [{ tool_not_called: issue_refund }]",
  });
  const page = await open(await report(["check", "trace.json", "--rules", "rules.yaml"], cwd));
  await page.getByRole("link", { name: /tool_not_called/ }).click();
  await page.getByRole("option", { name: /offending/ }).waitFor();
  expect(await page.getByRole("option").count()).toBeLessThan(100);
  await page.getByRole("listbox").press("End");
  await page.getByRole("option", { name: "step 9999", selected: true }).waitFor();
  await button(page, "call #0").click();
  await page.getByRole("option", { name: /offending/, selected: true }).waitFor();
});
