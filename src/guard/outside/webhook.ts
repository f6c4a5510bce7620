import { InputError } from "../../input/input-error.ts";
import type { ResolvedSettings } from "../../settings/settings.ts";
import type { Guard } from "../guard.ts";
import { type ApprovalView, approvalView } from "../waiting.ts";
import { announcement, slackMessage } from "./webhook-message.ts";

const TIMEOUT_MS = 5000;
const LIMITS = { batch: 1, queue: 1000, delayMs: 0 };

/** Announces each approval that this process opens. */
export function attachWebhook(guard: Guard, { guard: settings }: ResolvedSettings): void {
  const address = process.env.SPANWARDEN_WEBHOOK_URL?.trim();
  if (!address) return;
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address))
    throw new InputError("SPANWARDEN_WEBHOOK_URL must be an address that starts with http:// or https://.");
  const url = new URL(address);
  const format = settings.webhook_format ?? (url.hostname === "hooks.slack.com" ? "slack" : "json");
  const destination = { url, headers: { "content-type": "application/json" }, timeoutMs: TIMEOUT_MS };

  const bodyOf = (view: ApprovalView): string => {
    // Read each time: `serve` fills it in once it knows its port.
    const news = announcement(view, settings.public_url, settings.share_content ?? false);
    return JSON.stringify(format === "slack" ? slackMessage(news) : news);
  };
  const courier = import("../../telemetry/courier.ts").then(
    ({ Courier, post }) =>
      new Courier<ApprovalView>("an approval to SPANWARDEN_WEBHOOK_URL", LIMITS, ([view]) =>
        post(destination, bodyOf(view!)),
      ),
  );

  guard.journal.observers.add((state, { events }) => {
    for (const event of events) {
      const request = event.type === "call_decided" ? event.request : event.type === "plan_proposed" && event;
      if (!request) continue;
      const view = approvalView(state, state.approvals.get(request.approvalId)!);
      void courier.then((ready) => ready.add(view));
    }
  });
  guard.closers.push(async () => (await courier).close());
}
