import type { Output } from "./reporter.ts";

const FRAME_MS = 80;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

/** Lines at the foot of a terminal that are drawn again and again, under lines that stay. */
export class LiveArea {
  readonly #output: Output;
  readonly #timer: NodeJS.Timeout;
  #pending = "";
  #height = 0;

  constructor(output: Output, draw: (spinner: string) => string[]) {
    this.#output = output;
    let frame = 0;
    this.#timer = setInterval(() => this.#paint(draw(SPINNER[frame++ % SPINNER.length]!)), FRAME_MS).unref();
  }

  write(text: string): void {
    this.#pending += text;
  }

  close(): void {
    clearInterval(this.#timer);
    this.#paint([]);
  }

  #paint(lines: string[]): void {
    const erase = `\r${this.#height > 0 ? `\x1b[${this.#height}A` : ""}\x1b[J`;
    // With wrapping off each line takes one row, whatever its script, so the next frame erases exactly these.
    const live = lines.length > 0 ? `\x1b[?7l${lines.join("\n")}\x1b[?7h\n` : "";
    this.#output.write(erase + this.#pending + live);
    this.#pending = "";
    this.#height = lines.length;
  }
}
