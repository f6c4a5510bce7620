// The way to the real server, whatever carries the messages.
import type { Message } from "./message.ts";

export interface Upstream {
  send(message: Message): void;
  close(): Promise<void>;
}

export interface UpstreamEvents {
  /** `about` is the key of the request that it came in answer to, where the transport shows that. */
  received(message: Message, about?: string): void;
  /** This request will get no response. */
  lost(key: string, error: Error): void;
  /** Nothing more will be answered. */
  ended(error: Error): void;
  inputSchemaOf(tool: string): unknown;
}

export type OpenUpstream = (events: UpstreamEvents) => Upstream;
