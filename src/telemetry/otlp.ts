import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { messageOf } from "../run/values.ts";
import { type Attempt, Courier, type Manners, post } from "./courier.ts";
import { destinationOf, type OtlpDestination } from "./destination.ts";
import { rejectionIn } from "./partial-success.ts";
import { endpointVariable, type Signal } from "./signals.ts";

// The delay is short because SigNoz is asked about a run's violations while the run goes on.
const LIMITS = { batch: 256, queue: 50_000, delayMs: 200 };

/** OTLP forbids trying again after any other status. */
const PASSING = new Set([429, 502, 503, 504]);

type Encoder<Item> = (items: Item[], json: boolean) => Uint8Array | undefined;

export async function transportTo(
  signal: Signal,
  destination: OtlpDestination,
): Promise<(body: Uint8Array) => Attempt | Promise<Attempt>> {
  if (destination.protocol === "grpc") return (await import("./grpc.ts")).grpcExport(signal, destination);
  const headers = {
    ...destination.headers,
    "content-type": destination.protocol === "http/json" ? "application/json" : "application/x-protobuf",
    ...(destination.gzip && { "content-encoding": "gzip" }),
  };
  const manners: Manners = {
    mayRetry: (status) => PASSING.has(status),
    faultIn: (reply) => rejectionIn(reply, destination.protocol === "http/json"),
  };
  return async (body) =>
    post({ ...destination, headers }, destination.gzip ? await promisify(gzip)(body) : body, manners);
}

/** `undefined` if the signal is off. Bad settings turn it off with a warning: they must not stop a guard. */
export async function otlpCourier<Item>(
  signal: Signal,
  encode: Encoder<Item>,
  limits = LIMITS,
): Promise<Courier<Item> | undefined> {
  if (!endpointVariable(signal)) return undefined;
  try {
    const destination = destinationOf(signal);
    const send = await transportTo(signal, destination);
    return new Courier(`${signal} to ${destination.url.origin}`, limits, (items) =>
      send(encode(items, destination.protocol === "http/json")!),
    );
  } catch (error) {
    process.emitWarning(`Spanwarden sends no ${signal}: ${messageOf(error)}.`);
    return undefined;
  }
}
