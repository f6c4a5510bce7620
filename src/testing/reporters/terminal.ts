import { formatPlace } from "../../input/input-error.ts";
import type { Verdict } from "../../rules/finding.ts";
import { addTo } from "../../run/lists.ts";
import { shorten } from "../../run/values.ts";
import type { Result } from "../result.ts";
import type { Summary } from "../summary.ts";
import { type Block, drawBlocks } from "./blocks.ts";
import { explain, listOf } from "./explain.ts";
import { type Layout, layoutFor, wrap } from "./layout.ts";
import { LiveArea } from "./live-area.ts";
import type { Output, Reporter, Start } from "./reporter.ts";
import { countsOf, formatDuration, formatPassRate, MARKS, plural, printable, remarksOn } from "./text.ts";

const INDENT = "    ";
const SHOWN_ACTIVITIES = 8;
const BAR_WIDTH = 24;
/** A write for each of many thousands of failed runs would cost more than grading them. */
const BATCH = { length: 64 * 1024, ms: 100 };

class TerminalReporter implements Reporter {
  readonly #output: Output;
  readonly #layout: Layout;
  #start: Start = { command: "check" };
  #live: LiveArea | undefined;
  readonly #activities = new Map<string, { activity: string; since: number }>();
  /** The verdict last shown for each scenario. */
  readonly #shown = new Map<string, Verdict>();
  readonly #counts = { pass: 0, fail: 0, inconclusive: 0 };
  /** Scenarios to explain at the end. Those that are inconclusive for one reason share an entry. */
  readonly #toExplain = new Map<unknown, Result[]>();
  readonly #notes = new Set<string>();
  #pending = "";

  constructor(output: Output) {
    this.#output = output;
    this.#layout = layoutFor(output, INDENT.length);
  }

  onStart(start: Start): void {
    this.#start = start;
    const { total, agent = "" } = start;
    const { paint } = this.#layout;
    if (total) this.#print(`${paint("bold", plural(total, "scenario"))} against ${printable(agent)}`, "");
    if (this.#output.terminal) this.#live = new LiveArea(this.#output, (spinner) => this.#progress(spinner));
  }

  onActivity(name: string, activity: string): void {
    this.#activities.set(name, { activity, since: this.#activities.get(name)?.since ?? performance.now() });
  }

  onProvisional(result: Result): void {
    const { name, verdict } = result;
    this.#activities.delete(name);
    const before = this.#shown.get(name);
    if (before === verdict) return;
    if (before) this.#counts[before]--;
    this.#counts[verdict]++;
    this.#shown.set(name, verdict);
    this.#print(`  ${this.#headline(result)}${this.#facts(result, before !== undefined)}`);
  }

  onResult(result: Result): void {
    if (this.#start.command === "check") {
      this.#counts[result.verdict]++;
      if (result.verdict !== "pass") this.#print(...this.#details([result]), "");
      return;
    }
    this.onProvisional(result);
    for (const note of result.notes ?? []) this.#notes.add(note);
    if (result.verdict === "pass") return;
    const key = result.verdict === "fail" ? result : JSON.stringify([result.findings, result.traceUrl]);
    addTo(this.#toExplain, key, result);
  }

  onEnd(summary: Summary, blocks: readonly Block[]): void {
    const { paint, width } = this.#layout;
    const testing = this.#start.command === "test";
    if (testing) this.#print("");
    for (const results of this.#toExplain.values()) this.#print(...this.#details(results), "");
    for (const note of [...this.#notes].slice(0, 5)) {
      this.#print(...wrap(note, width).map((line) => paint("dim", line)), "");
    }
    if (blocks.length > 0) this.#print(...drawBlocks(blocks, this.#layout));
    const extent = `${plural(summary.total, testing ? "scenario" : "run")} in ${formatDuration(summary.durationMs)}`;
    this.#print(`${this.#tally()}  ${paint("dim", extent)}`, ...remarksOn(summary));
    this.#flush();
    this.#live?.close();
  }

  #print(...lines: string[]): void {
    const wasIdle = this.#pending === "";
    this.#pending += `${lines.join("\n")}\n`;
    if (this.#start.command === "test" || this.#pending.length >= BATCH.length) this.#flush();
    else if (wasIdle) setTimeout(() => this.#flush(), BATCH.ms).unref();
  }

  #flush(): void {
    if (this.#pending) (this.#live ?? this.#output).write(this.#pending);
    this.#pending = "";
  }

  #headline({ name, verdict }: Result): string {
    return `${this.#layout.paint(verdict, MARKS[verdict])} ${printable(name)}`;
  }

  #facts({ passRate, durationMs, skipped, findings }: Result, regraded: boolean): string {
    const facts = [
      listOf([...new Set(findings.map(({ rule }) => printable(rule)))], 3),
      passRate && formatPassRate(passRate),
      durationMs !== undefined && formatDuration(durationMs),
      skipped && `${plural(skipped.length, "judge check")} skipped`,
      regraded && "graded again on later spans",
    ].filter(Boolean);
    return facts.length > 0 ? `  ${this.#layout.paint("dim", facts.join(" · "))}` : "";
  }

  #details(results: Result[]): string[] {
    const { paint } = this.#layout;
    const first = results[0]!;
    const { verdict, place } = first;
    const alone = results.length === 1;
    const names = results.map(({ name }) => name);
    const where = alone && place ? `  ${paint("dim", printable(formatPlace(place)))}` : "";
    const heading = `${paint(verdict, verdict.toUpperCase())} ${paint("bold", printable(listOf(names, 3)))}`;
    const body = explain(alone ? first : { name: "", verdict, findings: first.findings }, this.#layout);
    return [heading + where, "", ...body.map((line) => line && INDENT + line)];
  }

  #tally(): string {
    const { pass: passed, fail: failed, inconclusive } = this.#counts;
    const counts = countsOf({ passed, failed, inconclusive });
    return counts.map(([verdict, text]) => this.#layout.paint(verdict, text)).join(", ");
  }

  #progress(spinner: string): string[] {
    const { paint, width } = this.#layout;
    const { total } = this.#start;
    if (total === undefined) return [`${spinner} ${this.#tally()}`];
    const room = Math.max(0, Math.min(SHOWN_ACTIVITIES, this.#output.terminal!.rows - 4));
    const lines = [...this.#activities].slice(0, room).map(([name, { activity, since }]) => {
      const seconds = Math.floor((performance.now() - since) / 1000);
      const title = shorten(printable(name), Math.floor(width / 2));
      const detail = shorten(printable(`${seconds} s · ${activity}`), width - title.length - 2);
      return `  ${spinner} ${title}  ${paint("dim", detail)}`;
    });
    if (this.#activities.size > room)
      lines.push(paint("dim", `    and ${this.#activities.size - room} more`));
    const filled = Math.floor((BAR_WIDTH * this.#shown.size) / total);
    const bar = "━".repeat(filled) + paint("dim", "─".repeat(BAR_WIDTH - filled));
    return [...lines, "", `  ${bar} ${this.#shown.size}/${total}  ${this.#tally()}`];
  }
}

export function createReporter(output: Output): Reporter {
  return new TerminalReporter(output);
}
