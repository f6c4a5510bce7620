// From a brand-new SigNoz to a working one. Each step looks first, so a second run changes nothing.
import { randomBytes } from "node:crypto";
import { z } from "zod";
import { SignozClient } from "./client.ts";
import { type Connection, type Login, variable } from "./connection.ts";
import type { CredentialsFile } from "./credentials-file.ts";
import { ALERT_NAME, alertRule, dashboard, DASHBOARD_NAME } from "./dashboard.ts";
import { checkAccess, waitForServer } from "./readiness.ts";
import { SignozError } from "./signoz-error.ts";

const ACCOUNT = "spanwarden";
const ROLE = "signoz-viewer";
const DEFAULT_EMAIL = "admin@example.com";

export interface SetupOptions {
  file: CredentialsFile;
  waitMs: number;
  channel: string | undefined;
  /** Told what each step found or did. */
  say: (subject: string, outcome: string) => void;
}

const createdSchema = z.object({ id: z.string() });
const namedSchema = z.array(z.object({ id: z.string(), name: z.string(), status: z.string().optional() }));

/** Not tried again, since a request that seemed to fail may have made the thing. */
function create<T>(client: SignozClient, path: string, body: object, schema: z.ZodType<T>): Promise<T> {
  return client.request(path, schema, { body, once: true });
}

function loginOf(file: CredentialsFile): Login | undefined {
  const password = variable("SIGNOZ_PASSWORD") ?? file.get("SIGNOZ_ADMIN_PASSWORD");
  const email = variable("SIGNOZ_EMAIL") ?? file.get("SIGNOZ_ADMIN_EMAIL") ?? DEFAULT_EMAIL;
  return password === undefined ? undefined : { email, password };
}

async function register(connection: Connection, { file, say }: SetupOptions): Promise<void> {
  if (!loginOf(file)) {
    // The prefix has the kinds of character that SigNoz demands.
    file.set("SIGNOZ_ADMIN_PASSWORD", `Sw1-${randomBytes(18).toString("base64url")}`);
  }
  const login = loginOf(file)!;
  file.set("SIGNOZ_ADMIN_EMAIL", login.email);
  const body = { name: "Admin", ...login, orgDisplayName: "Spanwarden", orgName: "spanwarden" };
  await new SignozClient({ ...connection, credential: login })
    .request("/api/v1/register", z.unknown(), { body, anonymous: true, once: true })
    .catch((error: SignozError) => {
      const cure = "Check SIGNOZ_EMAIL and SIGNOZ_PASSWORD, or unset them to have a password made.";
      throw error.status === 400 ? new SignozError(error.message, cure, 400) : error;
    });
  say("First user", `made ${login.email}`);
}

async function ensureAccount(admin: SignozClient, { say }: SetupOptions): Promise<string> {
  const accounts = await admin.request("/api/v1/service_accounts", namedSchema.nullable());
  const found = accounts?.find(({ name, status }) => name === ACCOUNT && status === "active");
  const { id } = found ?? (await create(admin, "/api/v1/service_accounts", { name: ACCOUNT }, createdSchema));
  const role = (await admin.request("/api/v1/roles", namedSchema)).find(({ name }) => name === ROLE);
  if (!role) throw new SignozError(`SigNoz has no role ${ROLE}.`, "Use SigNoz v0.135.0 or later.", 404);
  await create(
    admin,
    "/api/v1/service_account_roles",
    { serviceAccountId: id, roleId: role.id },
    z.unknown(),
  );
  say("Service account", `${found ? "kept" : "made"} ${ACCOUNT}, with the role ${ROLE}`);
  return id;
}

/** An earlier key is never revoked, since something may still use it. */
async function ensureKey(admin: SignozClient, accountId: string, options: SetupOptions): Promise<void> {
  const { file, say } = options;
  for (const key of [file.get("SIGNOZ_API_KEY"), variable("SIGNOZ_API_KEY")]) {
    if (key && (await works(new SignozClient({ ...admin.connection, credential: { key } })))) {
      return say("API key", "kept");
    }
  }
  const body = { name: `${ACCOUNT}-${Date.now().toString(36)}`, expiresAt: 0 };
  const path = `/api/v1/service_accounts/${accountId}/keys`;
  file.set("SIGNOZ_API_KEY", (await create(admin, path, body, z.object({ key: z.string() }))).key);
  say("API key", `made ${body.name}`);
}

function works(client: SignozClient): Promise<boolean> {
  return checkAccess(client).then(
    () => true,
    (error: SignozError) => (error.status === 401 || error.status === 403 ? false : Promise.reject(error)),
  );
}

/** One that exists is left alone: its owner may have changed it. */
async function ensureDashboard(client: SignozClient, { say }: SetupOptions): Promise<void> {
  const made = await create(client, "/api/v2/dashboards", dashboard(), createdSchema).catch(
    (error: SignozError) => (error.status === 409 ? undefined : Promise.reject(error)),
  );
  const link = made && `${client.connection.publicUrl}/dashboard/${made.id}`;
  say("Dashboard", link ? `made ${link}` : `kept ${DASHBOARD_NAME}`);
}

/** SigNoz would take the same rule twice. */
async function ensureAlert(client: SignozClient, { channel, say }: SetupOptions): Promise<void> {
  const rules = await client.request("/api/v2/rules", z.array(z.object({ alert: z.string() })).nullable());
  const exists = rules?.some(({ alert }) => alert === ALERT_NAME);
  if (!exists) {
    await create(client, "/api/v2/rules", alertRule(channel), createdSchema).catch((error: SignozError) => {
      const cure = "Make the channel in SigNoz first, or leave out --channel.";
      throw error.status === 400 && channel ? new SignozError(error.message, cure, 400) : error;
    });
  }
  say("Alert rule", `${exists ? "kept" : "made"} "${ALERT_NAME}"`);
}

export async function setUp(connection: Connection, options: SetupOptions): Promise<void> {
  let client = new SignozClient(connection);
  const { version, setupCompleted } = await waitForServer(client, options.waitMs);
  options.say("SigNoz", `${version} at ${connection.url}`);
  if (setupCompleted === false) await register(connection, options);

  const login = loginOf(options.file);
  if (login) {
    client = new SignozClient({ ...connection, credential: login });
    await ensureKey(client, await ensureAccount(client, options), options);
  } else if (connection.credential) {
    await checkAccess(client);
    options.say("API key", "kept");
  } else {
    const cure = "Set SIGNOZ_EMAIL and SIGNOZ_PASSWORD to an admin's, or SIGNOZ_API_KEY to an editor's key.";
    throw new SignozError("This SigNoz already has users.", cure, 401);
  }
  await ensureDashboard(client, options);
  await ensureAlert(client, options);
}
