// The library's own conversion searches the document again for each alias, and bounds aliases by number, not size.
import {
  type Alias,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  type Scalar,
  type YAMLMap,
} from "yaml";

/** Values, plus characters by the sixteen, that the aliases of one file may stand for. */
const MAX_ALIASED = 2_000_000;

/** A number that would lose a leading zero or digits is an id, such as a postcode or a card's number. */
const ID_DIGITS = /^(?:0\d+|\d{16,})$/;

export class YamlFault extends Error {
  readonly offset: number;

  constructor(offset: number, message: string) {
    super(message);
    this.offset = offset;
  }
}

export function startOf(node: unknown): number {
  return (node as Node | null)?.range?.[0] ?? 0;
}

interface Anchor {
  node: Node;
  /** Set once the node has been read to its end. */
  read?: { value: unknown; size: number };
}

/** Turns the nodes of one file into plain values, in one pass. */
export class ValueReader {
  readonly targets = new Map<Alias, Node>();
  readonly tagged: Node[] = [];
  readonly #anchors = new Map<string, Anchor>();
  #size = 0;
  #aliased = 0;

  valueOf(node: unknown): unknown {
    if (!isNode(node)) return null;
    if (isAlias(node)) return this.#follow(node);
    if (node.tag !== undefined) this.tagged.push(node);
    const anchor: Anchor = { node };
    if (node.anchor) this.#anchors.set(node.anchor, anchor);
    const before = this.#size++;
    const value = isMap(node)
      ? this.#mapping(node)
      : isSeq(node)
        ? node.items.map((item) => this.valueOf(item))
        : this.#scalar(node);
    anchor.read = { value, size: this.#size - before };
    return value;
  }

  #scalar({ value, source = "" }: Scalar): unknown {
    this.#size += source.length >> 4;
    return typeof value === "number" && ID_DIGITS.test(source) ? source : value;
  }

  #follow(alias: Alias): unknown {
    const { node, read } = this.#anchors.get(alias.source) ?? {};
    const refuse = (message: string): never => {
      throw new YamlFault(startOf(alias), message);
    };
    if (!node)
      return refuse(`No anchor "&${alias.source}" comes before this. If "*" is text, put it in quotes.`);
    if (!read) return refuse("An alias refers to itself.");
    this.#size += read.size;
    this.#aliased += read.size;
    if (this.#aliased > MAX_ALIASED)
      refuse(`The aliases up to here stand for more than ${MAX_ALIASED.toLocaleString("en-US")} values.`);
    this.targets.set(alias, node);
    return read.value;
  }

  #mapping({ items }: YAMLMap): Record<string, unknown> {
    const entries = new Map<string, unknown>();
    const written = new Set<string>();
    for (const pair of items) {
      const [key, value] = [this.valueOf(pair.key), this.valueOf(pair.value)];
      const offset = startOf(pair.key);
      if (typeof key === "object" && key !== null)
        throw new YamlFault(offset, "A key must be text. If this value starts with {, put it in quotes.");
      const name = String(key);
      if (name === "<<" && isScalar(pair.key) && pair.key.type === "PLAIN") {
        for (const merged of [value].flat()) {
          if (typeof merged !== "object" || merged === null || Array.isArray(merged))
            throw new YamlFault(offset, `"<<" takes a mapping, or a list of mappings.`);
          for (const [other, inner] of Object.entries(merged))
            if (!entries.has(other)) entries.set(other, inner);
        }
      } else if (written.has(name)) {
        throw new YamlFault(offset, `The key "${name}" is here twice. Keys must be unique.`);
      } else {
        written.add(name);
        entries.set(name, value);
      }
    }
    return Object.fromEntries(entries);
  }
}
