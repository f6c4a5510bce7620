import { unescape } from "node:querystring";
import { InputError } from "../input/input-error.ts";
import { isRecord, shorten } from "../run/values.ts";

const SECRET_NAME = /(?:KEY|TOKEN|SECRET|PASSWORD)$/i;
/** Hiding anything shorter would garble ordinary words. */
const SHORTEST_SECRET = 8;

/** Values from the environment that an agent might echo, and what a report shows in their place. */
const standIns = new Map<string, string>();

function remember(name: string, value: string): void {
  if (value.trim().length >= SHORTEST_SECRET) standIns.set(value.trim(), `\${${name}}`);
}

/** For a secret that no variable is named after. One that came from a variable keeps that name. */
function hide(value: string): void {
  const forms = [value, unescape(value)].filter((form) => form.length >= SHORTEST_SECRET);
  for (const form of forms) if (redact(form) === form) standIns.set(form, "[secret]");
}

/** Keeps an address's login, and any key in its query, out of reports. */
export function hideSecretsOf({ username, password, search }: URL): void {
  if (password) {
    // With its user, since a password such as "postgres" is an ordinary word too.
    hide(`${username}:${password}`);
    hide(Buffer.from(unescape(`${username}:${password}`)).toString("base64"));
  }
  for (const [, name, value] of search.matchAll(/([^?&=]+)=([^&]*)/g))
    if (SECRET_NAME.test(name!)) hide(value!);
}

/** Keeps a header's credential out of reports, with or without a scheme such as `Bearer` before it. */
export function hideHeader(name: string, value: string): void {
  if (SECRET_NAME.test(name) || /authorization$|^cookie$/i.test(name))
    hide(value.trim().replace(/^\w+(?: +|%20)/, ""));
}

for (const [name, value = ""] of Object.entries(process.env)) {
  if (SECRET_NAME.test(name) || name === "SPANWARDEN_WEBHOOK_URL") remember(name, value);
  else if (/^OTEL_EXPORTER_OTLP_\w*HEADERS$/.test(name)) {
    for (const [, header, text] of value.matchAll(/([^\s,=]+)\s*=([^,]*)/g)) hideHeader(header!, text!);
  } else if (value.includes("://") && URL.canParse(value)) hideSecretsOf(new URL(value));
}

/** Fills each `${NAME}` in a setting from the environment, and keeps the value out of reports. */
export function fillFromEnvironment(template: string, setting: string): string {
  return template.replace(/\$\{(\w+)\}/g, (_whole, name: string) => {
    const value = process.env[name];
    if (!value) throw new InputError(`${setting} needs the environment variable ${name}, which is not set.`);
    remember(name, value);
    return value;
  });
}

function redact(text: string): string {
  let redacted = text;
  for (const [secret, standIn] of standIns) redacted = redacted.replaceAll(secret, () => standIn);
  return redacted;
}

/** The start of an agent's text. Secrets go first, because half of one would no longer be recognised. */
export function excerpt(text: string, length: number): string {
  return shorten(redact(text), length);
}

export function withoutSecrets<Value>(value: Value): Value {
  if (standIns.size === 0) return value;
  if (typeof value === "string") return redact(value) as Value;
  if (Array.isArray(value)) return value.map(withoutSecrets) as Value;
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [redact(key), withoutSecrets(inner)]),
  ) as Value;
}

/** Looking through the text is much cheaper than copying a value that turns out to hold no secret. */
export function jsonWithoutSecrets<Value>(
  value: Value,
  shape: (value: Value) => unknown = (same) => same,
): string {
  const json = JSON.stringify(shape(value));
  const holdsSecret = [...standIns.keys()].some((secret) =>
    json.includes(JSON.stringify(secret).slice(1, -1)),
  );
  return holdsSecret ? JSON.stringify(shape(withoutSecrets(value))) : json;
}
