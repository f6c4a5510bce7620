import type { ResolvedSettings } from "../../settings/settings.ts";
import { periodMs } from "../../settings/signoz.ts";
import { CREDENTIAL_ADVICE, findConnection } from "../../signoz/connection.ts";
import type { Guard } from "../guard.ts";

const DEFAULT_LOOKBACK = "24h";

/** Lets SigNoz inform decisions and explanations. With no SigNoz named, nothing more is loaded. */
export async function attachSignoz(guard: Guard, settings: ResolvedSettings): Promise<void> {
  const connection = findConnection(settings.signoz);
  if (!connection) return;
  if (!connection.credential) {
    return process.emitWarning(
      `Spanwarden will not ask SigNoz about earlier violations. ${CREDENTIAL_ADVICE}`,
    );
  }
  const lookback = settings.signoz?.lookback ?? DEFAULT_LOOKBACK;
  const { SignozClient } = await import("../../signoz/client.ts");
  const { attachAdvisor } = await import("./signoz-advisor.ts");
  const client = new SignozClient(connection);
  attachAdvisor(guard, client, periodMs(lookback));
  // Logging in takes longer than a decision may wait. Should it fail, the first query says why.
  client.authorization().catch(() => {});
  if (connection.mcpUrl) (await import("./signoz-explainer.ts")).attachExplainer(guard, client, settings);
}
