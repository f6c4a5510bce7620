import { fileURLToPath } from "node:url";

/** A file or folder under the package's `examples/`, as it was written. This module runs from `dist/`. */
export function examplePath(name: string): string {
  return fileURLToPath(new URL(`../../../examples/${name}`, import.meta.url));
}
