export const SIGNALS = ["traces", "metrics", "logs"] as const;
export type Signal = (typeof SIGNALS)[number];

/** The variable that holds this signal's address, or `undefined` if the signal is off. */
export function endpointVariable(signal: Signal): string | undefined {
  const { env } = process;
  const name = signal.toUpperCase();
  const exporters = env[`OTEL_${name}_EXPORTER`]?.trim() || "otlp";
  if (env.OTEL_SDK_DISABLED?.trim().toLowerCase() === "true" || !/\botlp/i.test(exporters)) return undefined;
  return [`OTEL_EXPORTER_OTLP_${name}_ENDPOINT`, "OTEL_EXPORTER_OTLP_ENDPOINT"].find((each) =>
    env[each]?.trim(),
  );
}
