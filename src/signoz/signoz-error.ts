import { isRecord, parseResult, shorten } from "../run/values.ts";
import type { Credential } from "./connection.ts";
import type { HttpAnswer } from "./http.ts";

/** SigNoz did not do what was asked. The message holds no credential, and is safe to print. */
export class SignozError extends Error {
  override name = "SignozError";
  readonly cure: string;
  /** Left out when there was no answer. */
  readonly status: number | undefined;

  constructor(reason: string, cure: string, status?: number) {
    super(shorten(reason.replace(/[\s\p{Cc}]+/gu, " ").trim(), 500));
    this.cure = cure;
    this.status = status;
  }

  /** Whether asking again may help. */
  get passing(): boolean {
    const { status } = this;
    return status === undefined || status === 408 || status === 429 || (status >= 500 && status !== 501);
  }
}

/** SigNoz names the permission that was lacking, but people grant roles. */
function roleFor(method: string, path: string): string {
  if (/service_account|\/roles/.test(path)) return "signoz-admin";
  return method !== "GET" && /\/(?:dashboards|rules)/.test(path) ? "signoz-editor" : "signoz-viewer";
}

function cureFor(status: number, role: string, credential: Credential | undefined): string {
  const byKey = credential !== undefined && "key" in credential;
  if (status === 401) {
    return byKey
      ? "Check SIGNOZ_API_KEY: it must be a service account's key that has not expired, not an ingestion key."
      : "Check SIGNOZ_EMAIL and SIGNOZ_PASSWORD.";
  }
  if (status === 403) return `Give ${byKey ? "the key's service account" : "the user"} the role ${role}.`;
  if (status === 429) return "Try again later, or raise SigNoz's rate limit.";
  if (status >= 500) return "Check SigNoz's log, and that its ClickHouse is running.";
  return "Check that SIGNOZ_URL is the address of SigNoz v0.135.0 or later.";
}

function reasonIn(text: string): string {
  const body = parseResult(text);
  if (!isRecord(body)) return text.trimStart().startsWith("<") ? "a web page" : text;
  if (!isRecord(body.error)) return typeof body.error === "string" ? body.error : text;
  // For a bad filter, the message only counts the faults.
  const details = Array.isArray(body.error.errors) ? body.error.errors.filter(isRecord) : [];
  return [body.error, ...details].map(({ message }) => String(message)).join(" ");
}

export interface Asked {
  method: string;
  path: string;
  credential: Credential | undefined;
  /** What a proxy might echo. */
  secrets: string[];
}

export function refusal({ status, text }: HttpAnswer, asked: Asked): SignozError {
  const role = roleFor(asked.method, asked.path);
  const said = asked.secrets.reduce((safe, secret) => safe.replaceAll(secret, "[secret]"), reasonIn(text));
  const lack = status === 403 ? `, which needs the role ${role}` : "";
  return new SignozError(
    `SigNoz answered ${status} to ${asked.method} ${asked.path.split("?")[0]}${lack}: ${said.trim().replace(/\.$/, "") || "no reason"}.`,
    cureFor(status, role, asked.credential),
    status,
  );
}
