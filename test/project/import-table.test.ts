import path from "node:path";
import { expect, test } from "vitest";
import { project, ROOT, startNode } from "../support/cli.ts";

test("the import check finds an import against the table, and I/O in a pure folder", async () => {
  const source = project({
    "guard/a.ts": 'const suite = await import("../testing/suite.ts");\nimport { x } from "../rules/x.ts";',
    "rules/b.ts": 'import { readFileSync } from "node:fs";',
  });
  const { code, stderr } = await startNode([path.join(ROOT, "scripts/check-imports.mjs"), source]).exited;
  expect([code, stderr.trim().split("\n").sort()]).toEqual([
    1,
    [
      "guard/a.ts: guard/ may not import testing",
      "rules/b.ts: rules/ does no I/O, so it may not import node:fs",
    ],
  ]);
});
