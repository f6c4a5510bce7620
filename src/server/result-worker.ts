// The thread that `result-views.ts` starts.
import { parentPort, workerData } from "node:worker_threads";
import { suitesFolder } from "../testing/history/format.ts";
import { RecordedSuite } from "../testing/history/reader.ts";
import { resultView } from "../testing/history/views.ts";
import type { ResultJob } from "./result-views.ts";

const { data, suiteId, line } = workerData as ResultJob;
const graded = await new RecordedSuite(suitesFolder(data), suiteId).read(line);
const json = new TextEncoder().encode(JSON.stringify(resultView(graded)));
parentPort!.postMessage(json, [json.buffer]);
