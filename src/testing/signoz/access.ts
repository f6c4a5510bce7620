import { InputError } from "../../input/input-error.ts";
import type { Settings } from "../../settings/settings.ts";
import { SignozClient } from "../../signoz/client.ts";
import { type Connection, requireConnection, traceLink } from "../../signoz/connection.ts";
import { checkAccess } from "../../signoz/readiness.ts";
import type { SignozError } from "../../signoz/signoz-error.ts";
import type { Outcome } from "../result.ts";

/** A wrong key is found before any agent is paid for. A SigNoz that is only busy may yet recover. */
export async function connect(settings: Settings): Promise<SignozClient> {
  const client = new SignozClient(requireConnection(settings.signoz));
  await checkAccess(client, { once: true, signal: AbortSignal.timeout(5000) }).catch((error: SignozError) => {
    if (!error.passing) throw new InputError(`${error.message} ${error.cure}`);
  });
  return client;
}

/** The trace's page, with the first offending span selected. */
export function linkTo(connection: Connection, { traceId, findings, outline }: Outcome): string | undefined {
  const [spanId] = findings.flatMap(
    ({ call, spanIds = [] }) =>
      (call === undefined ? undefined : outline?.find((row) => row.call === call)?.spanId) ?? spanIds,
  );
  return traceId && traceLink(connection, traceId, spanId);
}
