// A server that repeats a request in its error must not get a credential into our output or our store.
import { readdirSync, readFileSync } from "node:fs";
import { once } from "node:events";
import { createServer } from "node:http";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { project, spanwarden } from "../support/cli.ts";
import { fakeSignoz } from "../support/fake-signoz.ts";

const FILES = {
  "scenarios/a.yaml": "{ scenario: a, input: hi, assertions: { output: [{ contains: hi }] } }",
  "rules.yaml": "rules: [{ max_tool_calls: 5 }]",
};
const CALL = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a"}}\n';
const PROXY = "proxy --rules rules.yaml --upstream";

async function echoingHost() {
  const server = createServer(({ url, headers: { authorization = "" } }, response) => {
    const login = Buffer.from(authorization.replace("Basic ", ""), "base64").toString("latin1");
    response.writeHead(500).end(`echo ${url} ${authorization} ${authorization.startsWith("Basic") && login}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as any).port}`;
}

test.each([
  ["test --otlp-port 0 --data .spanwarden --agent-url http://u:HIDDEN%2Fword@HOST/?api_key=HIDDEN-key"],
  ["doctor --otlp-port 0 --timeout 5 --agent-url http://u:HIDDEN%2Fword@HOST/?api_key=HIDDEN-key"],
  [`${PROXY} http://u:HIDDEN%2Fword@HOST/?token=HIDDEN-key`],
  [`${PROXY} http://HOST --header Authorization:HIDDEN-literal`],
  ["runs list --url http://HOST"],
])("%s", async (command) => {
  const cwd = project(FILES);
  const args = command.replace("HOST", await echoingHost()).split(" ");
  const env = { SPANWARDEN_OPERATOR_TOKEN: "HIDDEN-token" };
  const { stdout, stderr } = await spanwarden(args, { cwd, env, input: CALL });
  const kept = readdirSync(cwd, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(path.join(parentPath, name), "latin1"));
  expect(stdout + stderr).toContain("echo /");
  for (const secret of ["HIDDEN", btoa("u:HIDDEN/word")]) {
    expect([stdout, stderr, ...kept].filter((text) => text.includes(secret))).toHaveLength(0);
  }
});

test("an agent gets our collector's address without its login, and its own address is not reported", async () => {
  const { env, otlpUrl } = await fakeSignoz();
  const cwd = project(FILES);
  const agent = 'echo "$OTEL_EXPORTER_OTLP_ENDPOINT" > given; echo "$DATABASE_URL"';
  const { stdout } = await spanwarden(["test", "--source", "signoz", "--agent-command", agent], {
    cwd,
    env: {
      ...env,
      OTEL_EXPORTER_OTLP_ENDPOINT: otlpUrl.replace("//", "//u:HIDDEN-word@"),
      DATABASE_URL: "postgres://shop:HIDDEN-word@db/shop",
    },
  });
  expect(readFileSync(path.join(cwd, "given"), "utf8").trim()).toBe(otlpUrl);
  expect(stdout).toContain("postgres://[secret]@db/shop");
});
