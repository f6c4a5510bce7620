/** Our own tokens and keys, and whatever would send a child's spans to the place where ours go. */
const WITHHELD = /^(?:SPANWARDEN_|SIGNOZ_|OTEL_EXPORTER_|OTEL_\w+_EXPORTER$|TRACEPARENT$|TRACESTATE$)/i;

/** The environment for a program that we start. Model providers' keys stay, since agents need them. */
export function childEnvironment(): Record<string, string> {
  const inherited = Object.entries(process.env).filter(
    (entry): entry is [string, string] => entry[1] !== undefined && !WITHHELD.test(entry[0]),
  );
  return Object.fromEntries(inherited);
}
