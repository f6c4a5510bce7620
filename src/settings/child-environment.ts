/** Our own tokens and keys, and whatever would send a child's spans to the place where ours go. */
const WITHHELD = /^(?:SPANWARDEN_|SIGNOZ_|OTEL_EXPORTER_|OTEL_\w+_EXPORTER$|TRACEPARENT$|TRACESTATE$)/i;

/** Agents read these themselves, so they are not ours even where the settings name one. */
const PROVIDERS_KEYS = /^(?:OPENAI|ANTHROPIC|GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI)_API_KEY$/;

const namedInSettings = new Set<string>();

export function withholdFromChildren(variable: string): void {
  if (!PROVIDERS_KEYS.test(variable)) namedInSettings.add(variable);
}

/** The environment for a program that we start. Model providers' keys stay, since agents need them. */
export function childEnvironment(): Record<string, string> {
  const inherited = Object.entries(process.env).filter(
    (entry): entry is [string, string] =>
      entry[1] !== undefined && !WITHHELD.test(entry[0]) && !namedInSettings.has(entry[0]),
  );
  return Object.fromEntries(inherited);
}
