import type { Plan } from "../../rules/plan.ts";
import { shorten } from "../../run/values.ts";
import type { ApprovalView } from "../waiting.ts";

/** Slack refuses a section of more than 3,000 characters. */
const LONGEST_SECTION = 2900;

interface Announcement {
  type: "approval.requested";
  approvalId: string;
  kind: ApprovalView["kind"];
  runId: string;
  agent: string | null;
  askedAt: string;
  expiresAt: string;
  /** The dashboard. It holds no token, and opening it settles nothing. */
  url: string | null;
  tool?: string;
  score?: number;
  rules?: string[];
  // The rest is content.
  goal?: string | null;
  args?: unknown;
  price?: number | null;
  explanation?: string;
  plan?: Plan;
  widens?: string[];
}

function contentOf(view: ApprovalView): Partial<Announcement> {
  return view.kind === "call"
    ? { goal: view.goal, args: view.args, price: view.price, explanation: view.explanation }
    : { goal: view.goal, plan: view.plan, widens: view.widens };
}

export function announcement(
  view: ApprovalView,
  dashboard: string | undefined,
  shareContent: boolean,
): Announcement {
  const link = dashboard === undefined ? undefined : new URL(dashboard);
  return {
    type: "approval.requested",
    approvalId: view.id,
    kind: view.kind,
    runId: view.runId,
    agent: view.agent,
    askedAt: new Date(view.askedAt).toISOString(),
    expiresAt: new Date(view.expiresAt).toISOString(),
    // Someone may have pasted the whole link that `serve` prints, token and all.
    url: link ? link.origin + link.pathname : null,
    ...(view.kind === "call" && {
      tool: view.tool,
      score: view.score,
      rules: view.findings.map(({ rule }) => rule),
    }),
    ...(shareContent && contentOf(view)),
  };
}

/** Slack parses nothing in `plain_text` but these three characters' escapes. */
function plainSection(text: string): object {
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return {
    type: "section",
    text: { type: "plain_text", text: shorten(escaped, LONGEST_SECTION), emoji: false },
  };
}

/** Only our own words are markup. All else is plain text, so it can mention nobody and link nowhere. */
export function slackMessage(news: Announcement): object {
  const {
    approvalId,
    kind,
    runId,
    agent,
    tool,
    score,
    rules,
    goal,
    explanation,
    plan,
    widens = [],
    url,
  } = news;
  const headline = `Spanwarden: a ${kind} is waiting for approval`;
  const sections = [
    [
      `Run: ${runId}${agent === null ? "" : ` (${agent})`}`,
      tool && `Call: ${tool}, which scored ${score} on ${rules!.join(", ")}`,
      `Expires: ${news.expiresAt}`,
      goal && `Goal: ${goal}`,
    ],
    [explanation, plan && `Steps: ${plan.steps.map((step) => step.expectedTool).join(", ")}`, ...widens],
  ].map((lines) => lines.filter(Boolean).join("\n"));
  const command = `\`spanwarden approve\` (approval ${approvalId})`;
  const how = url
    ? `<${url.replaceAll("|", "%7C")}|Open the dashboard>, or run ${command}.`
    : `Run ${command}.`;
  return {
    text: headline,
    unfurl_links: false,
    blocks: [
      { type: "header", text: { type: "plain_text", text: headline } },
      ...sections.filter(Boolean).map(plainSection),
      { type: "section", text: { type: "mrkdwn", text: how, verbatim: true } },
    ],
  };
}
