import { z } from "zod";
import { type GuardOptions, openGuard, resolveSettings } from "../guard/open-guard.ts";
import { Field } from "../input/field.ts";
import { quotable } from "../input/schemas.ts";
import { isLoopback } from "../server/access.ts";
import { startServer } from "../server/server.ts";
import { loadTokens } from "../server/tokens.ts";
import { findConnection } from "../signoz/connection.ts";

/** Numbers arrive as text, which the settings' schemas take. */
export interface ServeFlags extends GuardOptions {
  port: string;
  host: string;
}

const EVERY_INTERFACE = new Set(["0.0.0.0", "[::]"]);
const portFlag = z.object({ "--port": quotable(z.number().int().min(0).max(65_535)) });

function untilInterrupted(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => resolve());
  });
}

export async function serve({ host, port: portText, ...options }: ServeFlags): Promise<void> {
  const { "--port": port } = new Field({ "--port": portText }).parseOrThrow(portFlag);
  const settings = resolveSettings(options);
  const tokens = loadTokens();
  const guard = await openGuard(options, settings);
  try {
    const publicUrl = settings.guard.public_url;
    const server = await startServer({
      guard,
      tokens,
      host,
      port,
      publicUrl,
      data: settings.guard.data,
      signoz: findConnection(settings.signoz),
    });
    // For the webhook's link. No other machine can open an address that stands for every interface.
    if (!EVERY_INTERFACE.has(new URL(server.url).hostname)) settings.guard.public_url ??= server.url;
    const interrupted = untilInterrupted();
    // The output of a deployed server goes to logs, which must not hold a token that its operator chose.
    const shown =
      isLoopback(host) || tokens.operator.file
        ? encodeURIComponent(tokens.operator.value)
        : "<SPANWARDEN_OPERATOR_TOKEN>";
    console.log(
      `Spanwarden is ${guard.policy.shadow ? "watching in shadow mode" : "guarding"} at ${server.url}`,
    );
    console.log(`Dashboard: ${(publicUrl ?? server.url).replace(/\/$/, "")}/#token=${shown}`);
    if (tokens.agent.file) console.log(`The agent's token is in ${tokens.agent.file}`);
    await interrupted;
    await server.close();
  } finally {
    await guard.close();
  }
}
