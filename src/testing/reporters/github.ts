import path from "node:path";
import { explain, groupByRule } from "./explain.ts";
import type { Output, Reporter } from "./reporter.ts";
import { printable } from "./text.ts";

/** GitHub finds a file from the repository's root, wherever the command ran. */
function fromWorkspace(file: string): string {
  return path.relative(process.env.GITHUB_WORKSPACE ?? "", file).replaceAll(path.sep, "/");
}

/** One workflow command for each rule that a result did not pass, on the rule's own line. */
export function createReporter(output: Output): Reporter {
  return {
    onResult(result) {
      for (const findings of groupByRule(result.findings)) {
        const { rule, verdict, place = result.place } = findings[0]!;
        const properties = Object.entries({
          file: place && fromWorkspace(place.file),
          line: place?.line,
          col: place?.column,
          title: `${result.name}: ${rule} ${verdict === "fail" ? "failed" : "is inconclusive"}`,
        })
          .filter(([, value]) => value !== undefined)
          .map(([name, value]) => `${name}=${printable(`${value}`).replace(/[%:,]/g, encodeURIComponent)}`);
        const lines = explain({ name: result.name, verdict, findings, traceUrl: result.traceUrl }).slice(1);
        const message = lines.map((line) => line.slice(2).replaceAll("%", "%25")).join("%0A");
        output.write(`::error ${properties.join(",")}::${message}\n`);
      }
    },
  };
}
