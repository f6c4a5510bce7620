import { readFileSync, statSync } from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { SignozClient } from "../../src/signoz/client.ts";
import type { Credential } from "../../src/signoz/connection.ts";
import { openLookups } from "../../src/signoz/mcp.ts";
import { checkAccess } from "../../src/signoz/readiness.ts";
import { project, spanwarden } from "../support/cli.ts";
import { fakeEndpoint } from "../support/fake-collector.ts";
import { fakeSignoz } from "../support/fake-signoz.ts";

const clientOf = (url: string, credential: Credential) =>
  new SignozClient({ url, publicUrl: url, mcpUrl: undefined, credential });

test("a login is shared, and made again once its token has run out", async () => {
  const { url, user, tokens, requests } = await fakeSignoz();
  const client = clientOf(url, user!);
  const logins = () => requests.filter(({ path }) => path.endsWith("email_password")).length;
  await Promise.all([checkAccess(client), checkAccess(client)]);
  expect(logins()).toBe(1);
  tokens.clear();
  await Promise.all([checkAccess(client), checkAccess(client)]);
  expect(logins()).toBe(2);
});

test("a query that is never answered ends, though its caller's signal has no deadline", async () => {
  let heard!: () => void;
  const asked = new Promise<void>((resolve) => (heard = resolve));
  const { url } = await fakeSignoz({ interfere: () => new Promise(() => heard()) });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const query = checkAccess(clientOf(url, { key: "k" }), {
    once: true,
    signal: new AbortController().signal,
  });
  await asked;
  vi.advanceTimersByTime(70_000);
  await expect(query).rejects.toThrow("did not answer in time");
});

test("a key follows no redirect, and is in no error", async () => {
  const elsewhere = await fakeEndpoint();
  const { url } = await fakeSignoz({
    interfere: ({ headers }) => ({
      status: 307,
      headers: { location: elsewhere.url },
      body: `\u001b[2J${String(headers["signoz-api-key"])}`,
    }),
  });
  await expect(checkAccess(clientOf(url, { key: "a-secret-key" }))).rejects.toThrow(
    /307 .*: \[2J\[secret\]\.$/,
  );
  expect(elsewhere.requests).toEqual([]);
});

test.each(["initialize", "tools/call"])("an MCP server's error at %s holds no key", async (method) => {
  const { url, env } = await fakeSignoz({
    interfere: ({ body, headers }) =>
      body?.method === method ? { status: 500, body: `bad ${String(headers["signoz-api-key"])}` } : undefined,
  });
  const client = new SignozClient({
    url,
    publicUrl: url,
    mcpUrl: `${url}/mcp`,
    credential: { key: env.SIGNOZ_API_KEY },
  });
  const { signal } = new AbortController();
  const looking = openLookups(client, undefined, signal).then(({ tools, close }) =>
    tools[0]!.run({}, signal).finally(close),
  );
  await expect(looking).rejects.toThrow("bad [secret]");
});

test.each([
  ["<html>Sign in</html>", "it is not JSON"],
  [{ status: "success", data: { data: { results: [{}] } } }, "rows"],
])("the answer %j is not taken for no spans", async (body, fault) => {
  const { url } = await fakeSignoz({ interfere: () => ({ status: 200, body }) });
  await expect(checkAccess(clientOf(url, { key: "k" }))).rejects.toThrow(fault);
});

test("setup waits for a new SigNoz, makes up a password and keeps it to the user", async () => {
  let asked = 0;
  const { url, requests } = await fakeSignoz({
    fresh: true,
    interfere: () => (++asked < 3 ? { status: 503 } : undefined),
  });
  const home = project();
  const setup = () =>
    spanwarden(["signoz", "setup", "--wait", "60"], { env: { SIGNOZ_URL: url, XDG_CONFIG_HOME: home } });
  const { code, stdout } = await setup();
  expect(code).toBe(0);
  const file = /credentials are in (\S+),/.exec(stdout)![1]!;
  expect(file.startsWith(home)).toBe(true);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const { password } = requests.find(({ path }) => path.endsWith("register"))!.body;
  expect(readFileSync(file, "utf8")).toContain(password);
  expect(stdout).not.toContain(password);
  expect(await setup()).toMatchObject({ code: 0, stdout: expect.not.stringContaining("made") });
});

test("setup adds to a file, and leaves another SigNoz's alone", async () => {
  const { url, user } = await fakeSignoz();
  const cwd = project({ "mine.env": "OTHER=1", "theirs.env": "SIGNOZ_URL=https://signoz.example\n" });
  const env = { SIGNOZ_URL: url, SIGNOZ_EMAIL: user!.email, SIGNOZ_PASSWORD: user!.password };
  expect((await spanwarden(["signoz", "setup", "--save", "mine.env"], { cwd, env })).code).toBe(0);
  expect(readFileSync(path.join(cwd, "mine.env"), "utf8")).toMatch(
    /^OTHER=1\nexport SIGNOZ_URL='.+'\nexport SIGNOZ_API_KEY='.+'\n$/,
  );
  expect(await spanwarden(["signoz", "setup", "--save", "theirs.env"], { cwd, env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("another SigNoz"),
  });
});

test("setup says what it lacks", async () => {
  const { env } = await fakeSignoz();
  const setup = (more: object) =>
    spanwarden(["signoz", "setup", "--save", "signoz.env"], { cwd: project(), env: { ...env, ...more } });
  expect(await setup({})).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("the role signoz-editor"),
  });
  expect(await setup({ SIGNOZ_API_KEY: "" })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("SIGNOZ_PASSWORD"),
  });
});
