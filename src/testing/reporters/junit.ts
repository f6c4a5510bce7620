import type { Result } from "../result.ts";
import { explain, groupByRule } from "./explain.ts";
import type { Output, Reporter } from "./reporter.ts";
import { printable } from "./text.ts";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

function escapeXml(text: string): string {
  return text.replace(/[&<>"]/g, (character) => ENTITIES[character]!);
}

function attributes(values: Record<string, string | number | undefined>): string {
  return Object.entries(values)
    .map(([name, value]) => (value === undefined ? "" : ` ${name}="${escapeXml(printable(`${value}`))}"`))
    .join("");
}

function seconds(milliseconds: number): string {
  return (milliseconds / 1000).toFixed(3);
}

function testCase(result: Result): string {
  const { name, verdict, findings, place, skipped = [], notes = [] } = result;
  const children: string[] = [];
  if (verdict !== "pass") {
    // Not <skipped>: CI systems show a skip as green.
    const element = verdict === "fail" ? "failure" : "error";
    const message = groupByRule(findings)
      .map(([first]) => `${first!.rule}: ${first!.message}`)
      .join(" | ");
    const body = escapeXml(explain(result).join("\n"));
    children.push(`<${element}${attributes({ type: verdict, message })}>${body}</${element}>`);
  }
  const remarks = [...skipped.map((check) => `Skipped ${check}`), ...notes].map(printable);
  if (remarks.length > 0) children.push(`<system-out>${escapeXml(remarks.join("\n"))}</system-out>`);
  const time = seconds(
    (result.attempts ?? [result]).reduce((sum, { durationMs = 0 }) => sum + durationMs, 0),
  );
  const { file, line } = place ?? {};
  const start = `    <testcase${attributes({ name, classname: file ?? "spanwarden", file, line, time })}`;
  if (children.length === 0) return `${start}/>\n`;
  return `${start}>\n${children.map((child) => `      ${child}\n`).join("")}    </testcase>\n`;
}

/** The counts come first in the format, so the cases are kept until the end. */
export function createReporter(output: Output): Reporter {
  const cases: string[] = [];
  return {
    onResult: (result) => void cases.push(testCase(result)),
    onEnd({ total, failed, inconclusive, durationMs }) {
      const counts = { tests: total, failures: failed, errors: inconclusive, time: seconds(durationMs) };
      const suite = attributes({ name: "spanwarden", ...counts });
      output.write(`<?xml version="1.0" encoding="UTF-8"?>\n<testsuites${suite}>\n`);
      output.write(`  <testsuite${suite} skipped="0">\n${cases.join("")}  </testsuite>\n</testsuites>\n`);
    },
  };
}
