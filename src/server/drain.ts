// Node's own `close` waits for ever on a connection that sends nothing, and browsers keep such spares.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { FastifyInstance } from "fastify";

const SWEEP_MS = 50;
/** Less than the ten seconds that Docker gives a container before it kills it. */
const GRACE_MS = 8000;
const GOING_AWAY = 1001;

/** Gives a `close` that lets the requests under way finish, for a time, and waits for nothing else. */
export function drainer(app: FastifyInstance): () => Promise<void> {
  const requestsOn = new Map<Socket, number>();
  const count = (socket: Socket, change: number): void => {
    if (requestsOn.has(socket)) requestsOn.set(socket, requestsOn.get(socket)! + change);
  };
  app.server.on("connection", (socket: Socket) => {
    requestsOn.set(socket, 0);
    socket.once("close", () => requestsOn.delete(socket));
  });
  app.server.on("request", ({ socket }: IncomingMessage, response: ServerResponse) => {
    count(socket, 1);
    response.once("close", () => count(socket, -1));
  });
  return async () => {
    for (const client of app.websocketServer.clients) client.close(GOING_AWAY);
    const deadline = performance.now() + GRACE_MS;
    const sweeper = setInterval(() => {
      const late = performance.now() > deadline;
      for (const [socket, requests] of requestsOn) if (late || requests === 0) socket.destroy();
    }, SWEEP_MS);
    await app.close().finally(() => clearInterval(sweeper));
  };
}
