/** Where the agent's spans come from. A source is opened with the inbox that it feeds. */
export interface SpanSource {
  /** The `OTEL_*` variables that point one attempt of a command at this source. */
  exportVariables(traceId: string): Record<string, string>;
  /** Only the commands that we start know how to reach it, so little can follow once one has exited. */
  isPrivate: boolean;
  /** What to do when nothing arrived. */
  cureForSilence: string;
  close(): Promise<void>;
}
