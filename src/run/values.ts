export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && Object.getPrototypeOf(value) === Object.prototype;
}

const JSON_START = /^\s*(?:[[{"\d-]|true|false|null)/;

/** A result as rules see it: text that is JSON is parsed, and anything else is left as it is. */
export function parseResult(result: unknown): unknown {
  // The test spares plain prose the cost of a thrown error.
  if (typeof result !== "string" || !JSON_START.test(result)) return result;
  try {
    return JSON.parse(result);
  } catch {
    return result;
  }
}

export function resultText(result: unknown): string {
  return typeof result === "string" ? result : JSON.stringify(result);
}

/** The same text for equal JSON values, whatever the order of their keys. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (!isRecord(value)) return JSON.stringify(value) ?? "null";
  const fields = Object.keys(value)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`);
  return `{${fields.join(",")}}`;
}

/** A copy of plain data. Unlike `structuredClone` it shares strings, so long texts cost nothing. */
export function copyOf<T>(value: T): T {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(copyOf) as T;
  // Spreading keeps a key named __proto__ as data, and assigning to it is then safe.
  const copy = { ...value };
  for (const key in copy) copy[key] = copyOf(copy[key]);
  return copy;
}

/** Whether lists and objects nest more than `limit` levels deep. */
export function nestsDeeperThan(value: unknown, limit: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (limit === 0) return true;
  for (const inner of Array.isArray(value) ? value : Object.values(value)) {
    if (typeof inner === "object" && nestsDeeperThan(inner, limit - 1)) return true;
  }
  return false;
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
