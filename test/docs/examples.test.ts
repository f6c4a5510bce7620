import { describe, expect, test } from "vitest";
import { checkBlock, type Recipe } from "./check-block.ts";
import { PAGES, parsePage } from "./pages.ts";
import { RECIPES } from "./recipes.ts";
import { runShell } from "./sandbox.ts";

const BLOCKS = PAGES.flatMap(({ blocks }) => blocks);

test.for(BLOCKS.map((block) => [`${block.page}:${block.line}`, block] as const))(
  "%s",
  async ([, block], { skip }) => {
    const recipes = Object.entries(RECIPES[block.page] ?? {}).filter(([mark]) => block.text.includes(mark));
    expect(recipes.length).toBeLessThan(2);
    const missing = await checkBlock(block, recipes[0]?.[1]);
    if (missing) skip(`${missing} is not installed`);
  },
);

test("each recipe belongs to one block", () => {
  for (const [page, recipes] of Object.entries(RECIPES)) {
    for (const mark of Object.keys(recipes)) {
      const found = BLOCKS.filter((block) => block.page === page && block.text.includes(mark));
      expect(found.length, `${page}: ${mark}`).toBe(1);
    }
  }
});

test("the README's scenario passes on the starter agent, under the README's rules", async () => {
  const [scenario, rules] = PAGES[0]!.blocks.filter(({ language }) => language === "yaml");
  const files = { "readme.yaml": scenario!.text, "rules.yaml": rules!.text };
  expect(await runShell("spanwarden test readme.yaml", { files })).toMatchObject({ exits: [] });
});

describe("a broken example is noticed", () => {
  const covered = { coveredBy: "test/docs/examples.test.ts" };
  test.each<[language: string, text: string, complaint: string, recipe?: Recipe]>([
    ["yaml", "rules: [max_tool_repeat: 2]", "max_tool_repeats"],
    ["yaml", "assertions: { output: [contain: a] }", "contains"],
    ["yaml", "guard: { budget: 4 }", "budget"],
    ["yaml", "- { uses: a/spanwarden@b, with: { agent: c } }", "ArrayContaining"],
    ["json", '{"goal": "a", "steps": [{"id": "b", "tool": "c"}]}', "tool"],
    ["js", 'import { createGuard } from "spanwarden";', "createGuard"],
    ["js", 'await fetch("http://127.0.0.1:4700");', "fixed port"],
    ["ts", "guarded(run, {", "to deeply equal []", covered],
    ["ts", 'import { guard } from "spanwarden/ai";', "guard", covered],
    ["sh", "spanwarden check absent.jsonl\ntrue", "absent.jsonl"],
    ["sh", "spanwarden store move --to x", "--to", covered],
    ["sh", "npx spanwarden runs purge", "purge", covered],
    ["sh", "spanwarden test", "gone.test.ts", { coveredBy: "test/gone.test.ts" }],
    ["sh", "docker compose up", "not found"],
    ["sh", "spanwarden runs list --url http://127.0.0.1:4700", "PORT_4700"],
    ["sh", "spanwarden serve --rules absent.yaml &", "absent.yaml"],
    ["text", "2 passed", "1 passed", { outputOf: "echo 1 passed" }],
    ["json", '{"count": 1}', "total", { outputOf: `echo '{"total": 1}'` }],
    ["toml", "a = 1", "Nothing checks this block"],
  ])("%s: %s", async (language, text, complaint, recipe) => {
    const [block] = parsePage("page.md", `~~~${language}\n${text}\n~~~`).blocks;
    await expect(checkBlock(block!, recipe)).rejects.toThrow(complaint);
  });
});
