import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { ROOT } from "../support/cli.ts";

export interface Block {
  page: string;
  line: number;
  language: string;
  text: string;
}

const FENCED = /^( *)(`{3,}|~{3,})(\S*).*\n([^]*?)^ *\2 *$/gm;

export const read = (file: string) => readFileSync(path.join(ROOT, file), "utf8").replaceAll("\r\n", "\n");

export function parsePage(page: string, markdown: string) {
  const blocks = [...markdown.matchAll(FENCED)].map(({ 1: indent, 3: language, 4: text, index }): Block => ({
    page,
    line: markdown.slice(0, index).split("\n").length,
    language: language!,
    text: text!.replaceAll(new RegExp(`^${indent}`, "gm"), ""),
  }));
  const prose = markdown.replaceAll(FENCED, "");
  if (/^[ >]*(```|~~~)/m.test(prose)) throw new Error(`${page} has a fence that is quoted or not closed.`);
  return { page, markdown, prose, blocks };
}

export const PAGES = [
  "README.md",
  ...readdirSync(path.join(ROOT, "docs")).map((name) => `docs/${name}`),
  ...readdirSync(path.join(ROOT, "examples")).map((name) => `examples/${name}/README.md`),
]
  .filter((file) => file.endsWith(".md") && existsSync(path.join(ROOT, file)))
  .map((file) => parsePage(file, read(file)));

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(file: string) {
  const anchors: string[] = [];
  for (const [, title] of parsePage(file, read(file)).prose.matchAll(/^#+ (.+)$/gm)) {
    const slug = title!
      .toLowerCase()
      .replaceAll(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-");
    let anchor = slug;
    for (let repeat = 1; anchors.includes(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.push(anchor);
  }
  return anchors;
}

/** Each relative link, with the file that it leads to. */
export function linksOf(page: string, prose: string) {
  return [...prose.replaceAll(/`[^`\n]*`/g, "").matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(
    ([written, target, anchor]) => ({
      written,
      anchor,
      file: target ? path.posix.join(path.posix.dirname(page), target) : page,
    }),
  );
}

export function brokenLinks(page: string, prose: string) {
  return linksOf(page, prose)
    .filter(
      ({ file, anchor }) =>
        !existsSync(path.join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor)),
    )
    .map(({ written }) => written);
}
