import { createHash } from "node:crypto";

/** A number that the seed and the name alone decide, so that a choice does not depend on what else was read. */
export function lotOf(seed: string, name: string): number {
  return createHash("sha256").update(`${seed}\n${name}`).digest().readUIntBE(0, 6);
}

/** Up to `count` of the items, in their own order. */
export function draw<Item>(items: readonly Item[], count: number, lot: (item: Item) => number): Item[] {
  if (items.length <= count) return [...items];
  const drawn = items.map((item, index) => ({ item, index, lot: lot(item) })).sort((a, b) => a.lot - b.lot);
  return drawn
    .slice(0, count)
    .sort((a, b) => a.index - b.index)
    .map(({ item }) => item);
}
