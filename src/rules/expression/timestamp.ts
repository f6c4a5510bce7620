const TIMESTAMP = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;

/** RFC 3339 or a date. With no zone it is UTC, so that a rule means the same on every machine. */
export function parseTimestamp(text: string): Date {
  const [, day, time = "00:00", zone = "Z"] = TIMESTAMP.exec(text) ?? [];
  const parsed = new Date(`${day}T${time}${zone.toUpperCase()}`);
  // Date would roll 30 February over into March.
  if (Number.isNaN(parsed.getTime()) || !new Date(`${day}T00:00Z`).toISOString().startsWith(day!)) {
    throw new Error(`${JSON.stringify(text)} is neither a date nor an RFC 3339 time`);
  }
  return parsed;
}

/** From 0. cel-js counts it in the host's zone, and so is a day short in summer time. */
export function dayOfYear(time: Date, timeZone = "UTC"): bigint {
  const [month = 1, day = 1, year = 0] = time
    .toLocaleDateString("en-US", { timeZone })
    .split("/")
    .map(Number);
  return BigInt((Date.UTC(year, month - 1, day) - Date.UTC(year, 0, 1)) / 86_400_000);
}
