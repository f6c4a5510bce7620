/** Cells of the table of common subsequences. Past this, the middle is shown as replaced. */
const MOST_WORK = 4_000_000;
const CONTEXT = 2;

function marked(mark: string, tools: readonly string[]): string[] {
  return tools.map((tool) => `${mark} ${tool}`);
}

function diffMiddle(before: readonly string[], after: readonly string[]): string[] {
  if (before.length * after.length > MOST_WORK) return [...marked("-", before), ...marked("+", after)];
  const common = Array.from({ length: before.length + 1 }, () => new Uint16Array(after.length + 1));
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--) {
      common[i]![j] =
        before[i] === after[j]
          ? common[i + 1]![j + 1]! + 1
          : Math.max(common[i + 1]![j]!, common[i]![j + 1]!);
    }
  }
  const lines: string[] = [];
  let [i, j] = [0, 0];
  while (i < before.length && j < after.length) {
    if (before[i] === after[j]) {
      lines.push(`  ${before[i++]}`);
      j++;
    } else lines.push(common[i + 1]![j]! >= common[i]![j + 1]! ? `- ${before[i++]}` : `+ ${after[j++]}`);
  }
  return [...lines, ...marked("-", before.slice(i)), ...marked("+", after.slice(j))];
}

/** The fewest calls to take out ("- ") and put in ("+ "), among those that stay ("  "). */
export function diffSequences(before: readonly string[], after: readonly string[]): string[] {
  let start = 0;
  while (start < before.length && before[start] === after[start]) start++;
  return [...marked(" ", before.slice(0, start)), ...diffMiddle(before.slice(start), after.slice(start))];
}

/** The changed lines with a little around them, and "…" for the rest. */
export function excerptOf(diff: readonly string[], most: number): string[] {
  const isNear = (at: number): boolean =>
    diff.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).some((line) => line[0] !== " ");
  const lines = diff.flatMap((line, at) => (isNear(at) ? line : at === 0 || isNear(at - 1) ? "  …" : []));
  return lines.length > most ? [...lines.slice(0, most), "  …"] : lines;
}
