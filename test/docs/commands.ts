import { existsSync, readdirSync } from "node:fs";
import path from "node:path";
import { Command } from "commander";
import { ROOT } from "../support/cli.ts";
import { read } from "./pages.ts";

/** The declarations from which `--help` is printed. */
export const program = new Command("spanwarden").version("0");
for (const file of readdirSync(path.join(ROOT, "src/cli/commands"))) {
  (await import(path.join(ROOT, "src/cli/commands", file))).register(program);
}

const { scripts } = JSON.parse(read("package.json"));

export const flagsOf = (command: Command) =>
  command
    .createHelp()
    .visibleOptions(command)
    .map((option) => option.long!);

export function unknownWords(words: string[]) {
  let command = program;
  for (const word of words.includes("--") ? words.slice(0, words.indexOf("--")) : words) {
    if (word.startsWith("--")) {
      if (!flagsOf(command).includes(word.split("=")[0]!)) return [`${command.name()} has no ${word}`];
    } else if (command.commands.length > 0 && /^[a-z]/.test(word)) {
      const next = command.commands.find((each) => each.name() === word);
      if (!next) return [`${command.name()} has no command ${word}`];
      command = next;
    }
  }
  return [];
}

/** The subcommands, flags, npm scripts and files of this repository that a shell text uses, and that do not exist. */
export function unknownUses(shell: string) {
  const bare = shell.replaceAll("\\\n", " ").replaceAll(/"[^"\n]*"|'[^'\n]*'| #.*/g, "_");
  return [
    ...[...bare.matchAll(/(?:(?:^|[\s$])spanwarden|cli\/main\.js) ([^\n|&;>]*)/g)].flatMap(([, rest]) =>
      unknownWords(rest!.split(/[\s[\]]+/)),
    ),
    ...[...bare.matchAll(/npm run ([\w:]+)/g)]
      .filter(([, script]) => !(script! in scripts))
      .map(([use]) => `there is no ${use}`),
    ...(bare.match(/(?<![\w/.])(bench|examples|test|\.ci)\/[\w./-]+\.\w+/g) ?? [])
      .filter((file) => !existsSync(path.join(ROOT, file)))
      .map((file) => `there is no ${file}`),
  ];
}
