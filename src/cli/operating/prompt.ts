import { createInterface } from "node:readline/promises";
import { setTimeout as sleep } from "node:timers/promises";

/** Long enough to swallow a key that was pressed twice, and too short to read a question in. */
const TYPE_AHEAD_MS = 150;

export function inTerminal(): boolean {
  return process.stdin.isTTY === true && process.stdout.isTTY === true;
}

/**
 * Asks until the answer is one of the choices or its first letter. What follows a colon is a note.
 * Gives `undefined` on Ctrl-C, Ctrl-D or an abort. What was typed before the question answers nothing.
 */
export async function choose<Choice extends string>(
  choices: readonly Choice[],
  signal?: AbortSignal,
): Promise<{ choice: Choice; note: string | undefined } | undefined> {
  const discard = (): void => {};
  process.stdin.setRawMode(true).on("data", discard).resume();
  await sleep(TYPE_AHEAD_MS);
  process.stdin.off("data", discard);

  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const left = new AbortController();
  terminal.on("SIGINT", () => terminal.close()).on("close", () => left.abort());
  const options = { signal: AbortSignal.any([left.signal, ...(signal ? [signal] : [])]) };
  const question = `${choices.map((choice) => `[${choice[0]}]${choice.slice(1)}`).join(", ")}? `;
  try {
    for (;;) {
      const [, word = "", note] =
        /^\s*([^\s:]*)(?::\s*(.+?))?\s*$/.exec(await terminal.question(question, options)) ?? [];
      const choice = choices.find((each) => [each, each[0]].includes(word.toLowerCase()));
      if (choice) return { choice, note };
      console.log(`Type a letter. To add a note: "${choices[1]![0]}: your note".`);
    }
  } catch (error) {
    if (options.signal.aborted) return undefined;
    throw error;
  } finally {
    terminal.close();
  }
}
