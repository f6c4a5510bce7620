// Where SigNoz is, and who we are to it. Secrets come only from the environment.
import { InputError } from "../input/input-error.ts";

export interface Login {
  email: string;
  password: string;
}

export type Credential = { key: string } | Login;

export interface Connection {
  url: string;
  publicUrl: string;
  mcpUrl: string | undefined;
  credential: Credential | undefined;
}

interface Addresses {
  url?: string | undefined;
  public_url?: string | undefined;
  mcp_url?: string | undefined;
}

export const CREDENTIAL_ADVICE =
  'Set SIGNOZ_API_KEY, or SIGNOZ_EMAIL and SIGNOZ_PASSWORD. "spanwarden signoz setup" makes a key.';

/** CI systems set a secret that does not exist to the empty string. */
export function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

/** The message leaves the address out, since a wrong one may hold a secret. */
function checkedUrl(written: string, name: string): string {
  const url = URL.parse(written);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new InputError(`${name} must start with http:// or https://, and hold no user, password or query.`);
  }
  return (url.origin + url.pathname).replace(/\/+$/, "");
}

function addressOf(name: string, addresses: Addresses, key: keyof Addresses): string | undefined {
  const given = variable(name);
  if (given) return checkedUrl(given, name);
  return addresses[key] && checkedUrl(addresses[key], `signoz.${key}`);
}

function credentialOf(): Credential | undefined {
  const [key, email, password] = ["SIGNOZ_API_KEY", "SIGNOZ_EMAIL", "SIGNOZ_PASSWORD"].map(variable);
  if (key && !/^[ -~]+$/.test(key)) throw new InputError("SIGNOZ_API_KEY has a character that no key holds.");
  if (key) return { key };
  return email && password ? { email, password } : undefined;
}

/** `undefined` when no SigNoz is named. */
export function findConnection(addresses: Addresses = {}): Connection | undefined {
  const url = addressOf("SIGNOZ_URL", addresses, "url");
  if (!url) return undefined;
  const mcpUrl = addressOf("SIGNOZ_MCP_URL", addresses, "mcp_url");
  return {
    url,
    publicUrl: addressOf("SIGNOZ_PUBLIC_URL", addresses, "public_url") ?? url,
    mcpUrl: mcpUrl && new URL(mcpUrl).pathname === "/" ? `${mcpUrl}/mcp` : mcpUrl,
    credential: credentialOf(),
  };
}

export function requireConnection(addresses: Addresses | undefined): Connection {
  const connection = findConnection(addresses);
  if (connection) return connection;
  throw new InputError("No SigNoz is named. Set SIGNOZ_URL to its address, such as http://localhost:8080.");
}

export function traceLink({ publicUrl }: Connection, traceId: string, spanId?: string): string {
  return `${publicUrl}/trace/${traceId}${spanId ? `?spanId=${spanId}` : ""}`;
}
