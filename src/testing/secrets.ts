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

for (const [name, value = ""] of Object.entries(process.env)) {
  if (SECRET_NAME.test(name)) remember(name, value);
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
