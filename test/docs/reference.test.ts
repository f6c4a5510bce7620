import type { Command } from "commander";
import { expect, test } from "vitest";
import { z } from "zod";
import { ruleFileSchema } from "../../src/rules/rule-schema.ts";
import { settingsSchema } from "../../src/settings/settings.ts";
import { scenarioSchema } from "../../src/testing/scenarios/schema.ts";
import { flagsOf, program, unknownUses } from "./commands.ts";
import { brokenLinks, linksOf, PAGES } from "./pages.ts";

const inlineCode = (prose: string) => [...prose.matchAll(/`([^`\n]+)`/g)].map(([, code]) => code!);
const CODE = PAGES.map(({ prose, blocks }) =>
  [...inlineCode(prose), ...blocks.map(({ text }) => text)].join("\n"),
);
const names = (code: string, word: string) => new RegExp(`(?<![\\w-])${word}(?![\\w-])`).test(code);

test.each(PAGES)("the links and inline commands of $page lead somewhere", ({ page, prose }) => {
  expect([...brokenLinks(page, prose), ...inlineCode(prose).flatMap(unknownUses)]).toEqual([]);
});

test("a link to a missing file or heading is noticed", () => {
  const prose = "[a](rules.md#quoting) [b](rules.md#quotes) [c](rule.md) [d](#nowhere)";
  expect(brokenLinks("docs/guard.md", prose)).toEqual(["](rules.md#quotes)", "](rule.md)", "](#nowhere)"]);
});

test("the README links to every page under docs/", () => {
  const linked = linksOf("README.md", PAGES[0]!.prose).map(({ file }) => file);
  expect(
    PAGES.map(({ page }) => page).filter((page) => page.startsWith("docs/") && !linked.includes(page)),
  ).toEqual([]);
});

test("every flag is on a page that names its command", () => {
  const leaves = (command: Command): Command[] =>
    command.commands.length > 0 ? command.commands.flatMap(leaves) : [command];
  const topName = (command: Command) => (command.parent === program ? command : command.parent!).name();
  const missing = leaves(program).flatMap((command) =>
    [command.name(), ...flagsOf(command).filter((flag) => flag !== "--help")]
      .filter((word) => !CODE.some((code) => names(code, topName(command)) && names(code, word)))
      .map((word) => `${command.name()} ${word}`),
  );
  expect(missing).toEqual([]);
});

test.each([
  ["settings", settingsSchema],
  ["rule files", ruleFileSchema],
  ["scenarios", scenarioSchema(z.unknown())],
])("every key of %s is documented", (_, schema) => {
  const keys: string[] = [];
  z.toJSONSchema(schema, {
    io: "input",
    override: ({ jsonSchema }) => void keys.push(...Object.keys(jsonSchema.properties ?? {})),
  });
  expect(keys.length).toBeGreaterThan(5);
  expect(keys.filter((key) => !CODE.some((code) => names(code, key)))).toEqual([]);
});
