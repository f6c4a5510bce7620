import { readdirSync, realpathSync, statSync } from "node:fs";
import path from "node:path";
import { unreadable } from "../../input/read-text.ts";

export interface TraceFile {
  path: string;
  /** The folder that was given, when the file was only found in it. */
  foundIn: string | undefined;
  /** `undefined` for a pipe, which cannot be read twice. */
  size: number | undefined;
}

/** The files given and the files in the folders given, each once. */
export function findFiles(paths: readonly string[]): TraceFile[] {
  const files: TraceFile[] = [];
  const visited = new Set<string>();
  const visit = (file: string, foundIn: string | undefined): void => {
    let names: string[];
    try {
      const stats = statSync(file);
      if (!stats.isFile() && !stats.isDirectory()) {
        if (foundIn === undefined) files.push({ path: file, foundIn, size: undefined });
        return;
      }
      const real = realpathSync(file);
      if (visited.has(real)) return;
      visited.add(real);
      if (stats.isFile()) return void files.push({ path: file, foundIn, size: stats.size });
      names = readdirSync(file).filter((name) => !name.startsWith(".") && name !== "node_modules");
    } catch (error) {
      throw unreadable(file, error);
    }
    for (const name of names.sort()) visit(path.join(file, name), foundIn ?? file);
  };
  for (const given of paths) visit(given, undefined);
  return files;
}
