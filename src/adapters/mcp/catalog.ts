// The server's tools, which must be known before a call is judged even if the agent never asked for them.
import { type Fields, fieldsOf, type Message } from "./message.ts";
import { log } from "./log.ts";
import type { ServerLink } from "./server-link.ts";

const PAGE_TIMEOUT_MS = 10_000;
const MAX_PAGES = 1000;

/** Tool definitions by name. */
export type ServerTools = ReadonlyMap<string, Fields>;

function toolsIn({ result: { tools } }: Message): Fields[] | undefined {
  return Array.isArray(tools)
    ? tools.map(fieldsOf).filter(({ name }) => typeof name === "string")
    : undefined;
}

/** From the revision 2026-07-28 on, whose results have a type, empty text is a cursor like any other. */
function hasMore({ result: { nextCursor, resultType } }: Message): boolean {
  return Boolean(nextCursor) || (nextCursor === "" && resultType !== undefined);
}

export function argumentNamesOf(tool: Fields | undefined): string[] {
  return Object.keys(fieldsOf(fieldsOf(tool?.inputSchema).properties));
}

export class Catalog {
  tools: ServerTools = new Map();
  readonly #link: ServerLink;
  readonly #onListed: (tools: ServerTools) => void;
  #loaded: Promise<void> | undefined;

  constructor(link: ServerLink, onListed: (tools: ServerTools) => void) {
    this.#link = link;
    this.#onListed = onListed;
  }

  /** Never rejects. */
  load(): Promise<void> {
    return (this.#loaded ??= this.#fetch());
  }

  forget(): void {
    this.#loaded = undefined;
  }

  /** The agent's own `tools/list` spares us ours, if it got the whole list. */
  overhear(request: Message, response: Message): void {
    const tools = toolsIn(response);
    if (!tools || typeof request.params.cursor === "string") return;
    if (hasMore(response)) return this.forget();
    this.#loaded = Promise.resolve();
    this.#keep(tools);
  }

  async #fetch(): Promise<void> {
    const pages: Fields[][] = [];
    const followed = new Set<unknown>();
    let cursor: unknown;
    do {
      const response = await this.#link.askAside("tools/list", { cursor }, PAGE_TIMEOUT_MS).catch(() => {});
      const tools = response && toolsIn(response);
      if (!response || !tools || pages.push(tools) > MAX_PAGES) {
        log(
          "The MCP server did not list its tools, so those that the rules do not declare are irreversible.",
        );
        this.tools = new Map();
        return this.forget();
      }
      // A server that ends its list with an empty cursor would otherwise begin it again for ever.
      const { nextCursor } = response.result;
      cursor = hasMore(response) && !followed.has(nextCursor) ? nextCursor : undefined;
      followed.add(cursor);
    } while (cursor !== undefined);
    this.#keep(pages.flat());
  }

  #keep(tools: Fields[]): void {
    this.tools = new Map(tools.map((tool) => [tool.name as string, tool]));
    this.#onListed(this.tools);
  }
}
