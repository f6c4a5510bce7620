import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import type { ConnectionInjector } from "@grpc/grpc-js";
import { InputError } from "../input/input-error.ts";
import { createHttpServer } from "./otlp/http.ts";
import type { Sink } from "./otlp/sink.ts";

export interface ReceiverOptions extends Sink {
  /** 0 picks a free port. It serves gRPC too. */
  httpPort: number;
  /** A second port, for exporters that default to 4317. */
  grpcPort?: number | undefined;
}

export interface Receiver {
  httpPort: number;
  /** The HTTP port, when no second one was asked for. */
  grpcPort: number;
  close(): Promise<void>;
}

/** Receives OTLP traces on the loopback addresses, over HTTP and gRPC. */
export async function startReceiver(options: ReceiverOptions): Promise<Receiver> {
  let open = true;
  const sink: Sink = {
    onSpans: (spans, channel) => options.onSpans(spans, channel),
    // Exports that our own closing cuts off are no loss to anyone.
    onLoss: (cause, channel) => (open ? options.onLoss(cause, channel) : undefined),
  };
  const http = createHttpServer(sink);
  let grpc: Promise<ConnectionInjector> | undefined;
  const listeners: Server[] = [];
  const sockets = new Set<Socket>();

  function route(socket: Socket, head: Buffer): void {
    // HTTP/2, and so gRPC, opens with "PRI * HTTP/2.0".
    if (head.length < 3)
      return void socket.once("data", (more) => route(socket, Buffer.concat([head, more])));
    socket.pause().unshift(head);
    if (head.toString("latin1", 0, 3) === "PRI") {
      grpc ??= import("./otlp/grpc.ts").then(({ createGrpcServer }) => createGrpcServer(sink));
      void grpc.then((server) => socket.destroyed || server.injectConnection(socket));
    } else {
      http.emit("connection", socket);
      socket.resume();
    }
  }

  function accept(socket: Socket): void {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket)).on("error", () => socket.destroy());
    route(socket, Buffer.alloc(0));
  }

  async function bind(port: number, host: string): Promise<number> {
    const listener = createServer({ noDelay: true }, accept).listen({ port, host, backlog: 4096 });
    await once(listener, "listening");
    listeners.push(listener);
    return (listener.address() as AddressInfo).port;
  }

  async function listen(port: number, flag: string): Promise<number> {
    let bound = port;
    try {
      bound = await bind(port, "127.0.0.1");
      // SDKs default to "localhost", which may resolve to either address.
      await bind(bound, "::1").catch((error: NodeJS.ErrnoException) => {
        if (error.code === "EADDRINUSE") throw error;
      });
      return bound;
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (port === 0 && bound !== 0) return listen(0, flag);
      throw new InputError(
        code === "EADDRINUSE"
          ? `Port ${port} is in use, perhaps by a collector or another spanwarden. Stop that program, or pass ${flag} with a free port and have the agent export to it.`
          : `Cannot listen on port ${port} (${message}). Pass ${flag} with another port.`,
      );
    }
  }

  async function close(): Promise<void> {
    open = false;
    const closed = listeners.splice(0).map((listener) => once(listener.close(), "close"));
    for (const socket of sockets) socket.destroy();
    (await grpc)?.destroy();
    await Promise.all(closed);
  }

  try {
    const httpPort = await listen(options.httpPort, "--otlp-port");
    const { grpcPort = httpPort } = options;
    return {
      httpPort,
      grpcPort: grpcPort === httpPort ? httpPort : await listen(grpcPort, "--otlp-grpc-port"),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
