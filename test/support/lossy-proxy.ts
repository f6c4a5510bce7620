import net from "node:net";
import { onTestFinished } from "vitest";

/** A TCP proxy on loopback that lets a request through and, where `drops` says so, cuts off its reply. */
export async function lossyProxy(target: string, drops: (request: string) => boolean) {
  const sockets = new Set<net.Socket>();
  const server = net.createServer((client) => {
    const upstream = net.connect(Number(new URL(target).port), "127.0.0.1");
    let request = "";
    client.on("data", (chunk) => {
      request += chunk.toString();
      upstream.write(chunk);
    });
    upstream.on("data", (chunk) => {
      if (request && drops(request)) client.destroy();
      else client.write(chunk);
      request = "";
    });
    for (const [one, other] of [
      [client, upstream],
      [upstream, client],
    ] as const) {
      sockets.add(one);
      one.on("error", () => {}).on("close", () => other.destroy());
    }
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `http://127.0.0.1:${(server.address() as net.AddressInfo).port}`;
}
