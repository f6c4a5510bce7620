import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { project, ROOT } from "../support/cli.ts";

const read = (file: string) => readFileSync(path.join(ROOT, file), "utf8");

// actionlint reads only workflows, so the Action's steps are also given to it as one.
test.skipIf(spawnSync("actionlint", ["-version"]).error)(
  "actionlint accepts the Action and its example",
  () => {
    const { inputs, runs } = parse(read("action.yml"));
    const declared = Object.fromEntries(Object.keys(inputs).map((name) => [name, { type: "string" }]));
    const cwd = project({
      ".git/HEAD": "",
      "action.yml": read("action.yml"),
      ".github/workflows/example.yml": read("examples/github-action/agent-tests.yml").replace(
        "OWNER/spanwarden@REF",
        "./",
      ),
      ".github/workflows/steps.yml": stringify({
        on: { workflow_call: { inputs: declared } },
        jobs: { steps: { "runs-on": "ubuntu-latest", steps: runs.steps } },
      }),
    });
    expect(spawnSync("actionlint", { cwd, encoding: "utf8" })).toMatchObject({
      status: 0,
      stdout: "",
      stderr: "",
    });
  },
);
