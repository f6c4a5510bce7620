import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A status with headers, or `undefined` to never answer. */
type Answer = [number, Record<string, string>?] | undefined;

/** A fake server on loopback that records what is posted to it. */
export async function fakeEndpoint(answer: (index: number) => Answer = () => [200]) {
  const requests: { path: string; headers: IncomingHttpHeaders; body: Buffer }[] = [];
  const server = createServer((incoming, response) => {
    void buffer(incoming).then(
      (body) => {
        const reply = answer(requests.push({ path: incoming.url!, headers: incoming.headers, body }) - 1);
        if (reply) response.writeHead(reply[0], reply[1]).end();
      },
      () => {},
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const bodies = (path: string): any[] =>
    requests.filter((request) => request.path === path).map(({ body }) => JSON.parse(body.toString()));
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, bodies };
}

function valueOf(value: any): unknown {
  if (value.arrayValue) return value.arrayValue.values.map(valueOf);
  return "intValue" in value ? Number(value.intValue) : Object.values(value)[0];
}

function plain(item: any): any {
  const attributes = Object.fromEntries(
    (item.attributes ?? []).map(({ key, value }: any) => [key, valueOf(value)]),
  );
  return { ...item, attributes, events: item.events?.map(plain) };
}

/** A fake collector for OTLP in JSON. `env` points a sender at it. */
export async function fakeCollector() {
  const { url, requests, bodies } = await fakeEndpoint();
  const items = (path: string, kind: string, list: string): any[] =>
    bodies(path)
      .flatMap((body) => body[`resource${kind}`])
      .flatMap(({ resource, [`scope${kind}`]: scopes }) =>
        scopes
          .flatMap((scope: any) => scope[list])
          .map((item: any) => ({ ...plain(item), resource: plain(resource).attributes })),
      );
  return {
    url,
    requests,
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" },
    spans: (name?: string) =>
      items("/v1/traces", "Spans", "spans").filter((span) => !name || span.name === name),
    logs: () => items("/v1/logs", "Logs", "logRecords"),
    metrics: () => items("/v1/metrics", "Metrics", "metrics"),
  };
}
