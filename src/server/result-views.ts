// A large trace takes too long to lay out on the thread that decides agents' calls.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { RecordedSuite, ResultLine } from "../testing/history/reader.ts";
import { type ResultView, resultView } from "../testing/history/views.ts";

/** A result of this size takes a few milliseconds, and starting a thread takes far longer. */
const MOST_BYTES_IN_PLACE = 128 * 1024;

export interface ResultJob {
  data: string;
  suiteId: string;
  line: ResultLine;
}

async function inThread(workerData: ResultJob): Promise<Uint8Array> {
  const worker = new Worker(new URL("result-worker.js", import.meta.url), { workerData });
  const [json] = (await once(worker, "message")) as [Uint8Array];
  return json;
}

/** A large view comes as the bytes of its JSON. */
export type ResultViewer = (suite: RecordedSuite, line: ResultLine) => Promise<ResultView | Uint8Array>;

/** Threads run one at a time, which bounds the cores and memory that browsers can take. */
export function resultViewer(data: string): ResultViewer {
  let last: Promise<unknown> = Promise.resolve();
  return async (suite, line) => {
    if (line.length <= MOST_BYTES_IN_PLACE) return resultView(await suite.read(line));
    const view = last.then(() => inThread({ data, suiteId: suite.id, line }));
    last = view.catch(() => {});
    return view;
  };
}
