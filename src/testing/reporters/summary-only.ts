import { drawBlocks } from "./blocks.ts";
import { layoutFor } from "./layout.ts";
import type { Output, Reporter } from "./reporter.ts";
import { countsOf, remarksOn } from "./text.ts";

/** The terminal's closing lines, with no word on any single result. */
export function createReporter(output: Output): Reporter {
  const layout = layoutFor(output, 2);
  return {
    onEnd(summary, blocks) {
      const tally = countsOf(summary).map(([verdict, text]) => layout.paint(verdict, text));
      output.write(
        `${[...drawBlocks(blocks, layout), tally.join(", "), ...remarksOn(summary)].join("\n")}\n`,
      );
    },
  };
}
