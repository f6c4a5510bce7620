import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";

/** For arguments and results: a folder that this makes is kept from other users and from version control. */
export function makePrivateFolder(folder: string): void {
  if (mkdirSync(folder, { recursive: true, mode: 0o700 }))
    writeFileSync(path.join(folder, ".gitignore"), "*\n");
}
