import { printable } from "../../testing/reporters/text.ts";
import { withoutSecrets } from "../../testing/secrets.ts";

/** Standard output belongs to the protocol. */
export function log(line: string): void {
  console.error(`spanwarden: ${printable(withoutSecrets(line))}`);
}
