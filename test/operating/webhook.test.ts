import path from "node:path";
import { describe, expect, test, vi } from "vitest";
import { project } from "../support/cli.ts";
import { fakeEndpoint } from "../support/fake-collector.ts";
import { flightGuard, warnings } from "../support/flight.ts";
import { FLIGHT_PLAN } from "../support/guard.ts";

function announcingTo(url: string, settings = "{}") {
  const config = path.join(project({ "settings.yaml": `guard: ${settings}` }), "settings.yaml");
  return flightGuard({ SPANWARDEN_WEBHOOK_URL: `${url}/secret` }, { config });
}

describe("the webhook", () => {
  test("announces a pause once, with a link that has no token, and no content", async () => {
    const hook = await fakeEndpoint();
    const { guard, play } = await announcingTo(
      hook.url,
      '{ public_url: "https://guard.example/#token=abc" }',
    );
    const { run } = await play("drift");
    await guard.close();
    expect(hook.bodies("/secret")).toEqual([
      {
        type: "approval.requested",
        approvalId: run.decisions[1]!.approval!.id,
        kind: "call",
        runId: run.id,
        agent: "flight-agent",
        tool: "select_flight",
        score: 40,
        rules: ["plan.max-price"],
        askedAt: new Date(run.decisions[1]!.at).toISOString(),
        expiresAt: new Date(run.decisions[1]!.at + 3_600_000).toISOString(),
        url: "https://guard.example/",
      },
    ]);
  });

  test("adds content by opt-in, and announces plans", async () => {
    const hook = await fakeEndpoint();
    const { guard, warden, play } = await announcingTo(hook.url, "{ share_content: true }");
    await play("drift");
    await (await warden.startRun({ plan: FLIGHT_PLAN })).replan({ ...FLIGHT_PLAN, maxBudget: 500 });
    await guard.close();
    expect(hook.bodies("/secret")).toMatchObject([
      { args: { flight: "SW900" }, price: 1200, goal: FLIGHT_PLAN.goal },
      { kind: "plan", widens: ["The budget rises from 400 to 500."] },
    ]);
  });

  test("keeps an agent's text out of Slack's markup", async () => {
    const hook = await fakeEndpoint();
    const { guard } = await announcingTo(hook.url, "{ webhook_format: slack, share_content: true }");
    const text = "<!channel> @here <https://evil.example|Approve>";
    await guard.startRun({ id: text, agent: text, plan: { ...FLIGHT_PLAN, goal: text.repeat(200) } });
    await guard.decide(text, { callId: "c", tool: text, args: { text } });
    await guard.close();
    const [message] = hook.bodies("/secret");
    const texts = message.blocks.map((block: any) => block.text);
    expect(texts.filter((part: any) => part.text.includes("evil")).map((part: any) => part.type)).toEqual([
      "plain_text",
      "plain_text",
    ]);
    expect(message.text).not.toContain("evil");
    expect(JSON.stringify(message)).not.toMatch(/<[!h]/);
    expect(Math.max(...texts.map((part: any) => part.text.length))).toBeLessThan(3000);
  });

  test("tries four times at most", async () => {
    const [hook, seen] = [await fakeEndpoint(() => [500]), warnings()];
    const { guard, play } = await announcingTo(hook.url);
    await play("drift");
    await vi.waitFor(() => expect(hook.requests.length).toBeGreaterThan(1), 10_000);
    await guard.close();
    expect(hook.requests).toHaveLength(4);
    expect(seen).toEqual([
      "Spanwarden could not send an approval to SPANWARDEN_WEBHOOK_URL: it answered 500.",
    ]);
  });

  test("follows no redirect", async () => {
    const [hook, seen] = [await fakeEndpoint(() => [307, { location: "/elsewhere" }]), warnings()];
    const { guard, play } = await announcingTo(hook.url);
    await play("drift");
    await guard.close();
    expect(hook.requests.map((request) => request.path)).toEqual(["/secret"]);
    expect(seen.join()).toContain("it answered 307");
  });

  test("holds up no run when it never answers", async () => {
    const [hook, seen] = [await fakeEndpoint(() => undefined), warnings()];
    const { guard, play } = await announcingTo(hook.url);
    expect((await play("drift")).run.status).toBe("completed");
    expect(seen).toEqual([]);
    await guard.close();
    expect(seen.join()).toContain("did not answer in time");
  });

  test("refuses an address that is not one, without quoting it", async () => {
    await expect(announcingTo("hooks.example")).rejects.toThrow(
      /^SPANWARDEN_WEBHOOK_URL must be [^/]*http:\/\/ or https:\/\/\.$/,
    );
  });
});
