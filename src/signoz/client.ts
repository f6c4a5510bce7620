import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { isRecord, parseResult } from "../run/values.ts";
import { type Connection, CREDENTIAL_ADVICE, type Login } from "./connection.ts";
import { type HttpAnswer, send } from "./http.ts";
import { refusal, SignozError } from "./signoz-error.ts";

const PAUSES_MS = [250, 1000, 3000];
const LONGEST_PAUSE_MS = 30_000;
/** So that a token does not run out on its way. */
const TOKEN_MARGIN_MS = 60_000;

export interface CallOptions {
  signal?: AbortSignal | undefined;
  /** Do not try again after a passing failure. */
  once?: boolean | undefined;
}

interface RequestOptions extends CallOptions {
  /** With a body the request is a POST. */
  body?: unknown;
  anonymous?: boolean;
}

const contextSchema = z.object({ orgs: z.array(z.object({ id: z.string() })).nullish() });
const sessionSchema = z.object({ accessToken: z.string(), expiresIn: z.number().default(1800) });
const versionSchema = z.object({ version: z.string(), setupCompleted: z.boolean().optional() });

/** SigNoz's HTTP API. Every failure is a `SignozError`. */
export class SignozClient {
  readonly connection: Connection;
  #session: { token: string; expiresAt: number } | undefined;
  #loggingIn: Promise<string> | undefined;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  /** The answer's `data`, checked against the schema. */
  async request<T>(path: string, schema: z.ZodType<T>, options: RequestOptions = {}): Promise<T> {
    const pauses = options.once ? [] : [...PAUSES_MS];
    let mayRenew = !options.anonymous;
    for (;;) {
      const headers = options.anonymous ? {} : await this.authorization();
      const answer = await this.#send(path, headers, options);
      const failed = answer instanceof SignozError;
      if (!failed && answer.status < 300) return this.#read(path, answer, schema);
      const error = failed ? answer : this.#refusal(path, answer, options);
      if (error.status === 401 && mayRenew && headers.authorization) {
        mayRenew = false;
        if (headers.authorization === `Bearer ${this.#session?.token}`) this.#session = undefined;
        continue;
      }
      const pause = pauses.shift();
      if (!error.passing || pause === undefined) throw error;
      const asked = failed ? 0 : Math.min(answer.retryAfterMs, LONGEST_PAUSE_MS);
      await sleep(Math.max(pause, asked), undefined, { signal: options.signal }).catch(() =>
        Promise.reject(error),
      );
    }
  }

  version(options?: CallOptions): Promise<z.infer<typeof versionSchema>> {
    return this.request("/api/v1/version", versionSchema, { ...options, anonymous: true });
  }

  /** The header that says who we are. A login is made again whenever its token has run out. */
  async authorization(): Promise<Record<string, string>> {
    const { credential } = this.connection;
    if (!credential) throw new SignozError("There is no credential for SigNoz.", CREDENTIAL_ADVICE, 401);
    if ("key" in credential) return { "signoz-api-key": credential.key };
    const token =
      this.#session && Date.now() < this.#session.expiresAt
        ? this.#session.token
        : await (this.#loggingIn ??= this.#logIn(credential).finally(() => (this.#loggingIn = undefined)));
    return { authorization: `Bearer ${token}` };
  }

  /** It has a signal of its own, so that a caller who cannot wait leaves a token for the next. */
  async #logIn({ email, password }: Login): Promise<string> {
    const options = { anonymous: true, once: true, signal: AbortSignal.timeout(10_000) };
    const query = new URLSearchParams({ email, ref: this.connection.url }).toString();
    const { orgs } = await this.request(`/api/v2/sessions/context?${query}`, contextSchema, options);
    if (!orgs?.[0]) throw new SignozError("SigNoz has no user yet.", 'Run "spanwarden signoz setup".', 401);
    const body = { email, password, orgId: orgs[0].id };
    const session = await this.request("/api/v2/sessions/email_password", sessionSchema, {
      ...options,
      body,
    });
    const expiresAt = Date.now() + session.expiresIn * 1000 - TOKEN_MARGIN_MS;
    this.#session = { token: session.accessToken, expiresAt };
    return session.accessToken;
  }

  async #send(
    path: string,
    headers: Record<string, string>,
    { body, signal }: RequestOptions,
  ): Promise<HttpAnswer | SignozError> {
    const { url } = this.connection;
    try {
      return await send(new URL(url + path), {
        method: body === undefined ? "GET" : "POST",
        headers: { ...headers, "content-type": "application/json" },
        body: JSON.stringify(body),
        signal,
      });
    } catch (error) {
      const { name, code, message } = error as NodeJS.ErrnoException;
      const late = signal?.aborted || name === "TimeoutError";
      const reason = late ? "did not answer in time" : `could not be reached (${code ?? message})`;
      return new SignozError(`SigNoz at ${url} ${reason}.`, "Check SIGNOZ_URL, and that SigNoz is running.");
    }
  }

  #refusal(path: string, answer: HttpAnswer, { body }: RequestOptions): SignozError {
    const { credential } = this.connection;
    const secret = credential && ("key" in credential ? credential.key : credential.password);
    const secrets = [secret, this.#session?.token].filter((each) => each !== undefined);
    return refusal(answer, { method: body === undefined ? "GET" : "POST", path, credential, secrets });
  }

  #read<T>(path: string, { status, text }: HttpAnswer, schema: z.ZodType<T>): T {
    const body = parseResult(text);
    const parsed = schema.safeParse(isRecord(body) && body.status === "success" ? body.data : body);
    if (parsed.success) return parsed.data;
    const fault = parsed.error.issues[0]!;
    const what = isRecord(body) ? `${fault.path.join(".")}: ${fault.message}` : "it is not JSON";
    throw new SignozError(
      `The answer to ${path.split("?")[0]} is not what SigNoz gives (${what}).`,
      "Check that SIGNOZ_URL is the address of SigNoz v0.135.0 or later, not that of its collector.",
      status,
    );
  }
}
