// One file that opens offline: the dashboard's script and styles, and the results as inert JSON.
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import {
  countVerdicts,
  type ResultRow,
  resultRow,
  resultView,
  type SuiteStart,
  type SuiteView,
} from "../history/views.ts";
import { withoutSecrets } from "../secrets.ts";
import type { Output, Reporter } from "./reporter.ts";
import { inertJson } from "./json.ts";

const MIB = 1024 * 1024;
/** Characters of detail that a browser still opens quickly. Further results are only listed. */
const ROOM = { passes: 16 * MIB, others: 64 * MIB };

function built(name: string): string {
  return readFileSync(new URL(`../../../dashboard/${name}`, import.meta.url), "utf8");
}

function allowed(source: string): string {
  return `'sha256-${hash("sha256", source, "base64")}'`;
}

/** With no "<" in it, no text can end its element. */
function dataElement(id: string, value: unknown): string {
  return `<script type="application/json" id="${id}">${inertJson(withoutSecrets(value)).replaceAll("<", "\\u003c")}</script>\n`;
}

export function createReporter(output: Output): Reporter {
  const script = built("app.js").replace(/<(?=\/?script|!--)/gi, "\\x3c");
  const styles = built("app.css");
  const policy = `default-src 'none'; base-uri 'none'; script-src ${allowed(script)}; style-src ${allowed(styles)}`;
  const room = { ...ROOM };
  const rows: ResultRow[] = [];
  let start: SuiteStart;
  return {
    onStart(given) {
      start = { ...given, startedAt: Date.now() };
      output.write(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Spanwarden report</title>
<style>${styles}</style>
<div id="root">If this stays, scripts are blocked here or the report is unfinished. Save the file and open it from there.</div>
`);
    },
    onResult(result, materials) {
      const row = resultRow(rows.length, { result, materials });
      rows.push(row);
      const share = result.verdict === "pass" ? "passes" : "others";
      if (room[share] <= 0) return;
      const element = dataElement(`result-${row.index}`, resultView({ result, materials }));
      room[share] -= element.length;
      output.write(element);
    },
    onEnd(summary) {
      const state = summary.interrupted ? "interrupted" : "finished";
      const suite: SuiteView = {
        ...start,
        id: "report",
        state,
        counts: countVerdicts(rows),
        summary,
        activities: [],
        rows,
      };
      output.write(`${dataElement("suite", suite)}<script type="module">${script}</script>\n</html>\n`);
    },
  };
}
