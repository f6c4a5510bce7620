import fc from "fast-check";
import { expect, test } from "vitest";
import { deltaBetween, type Saved, stateFrom } from "../../src/guard/state-delta.ts";

// Few keys and values, so that one state often resembles the last.
const key = fc.constantFrom("a", "b", "set", "keep", "__proto__", "constructor");
const { json } = fc.letrec<{ json: string }>((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom("null", "0", "1", '""', "false"),
    fc.array(tie("json"), { maxLength: 3 }).map((items) => `[${items.join()}]`),
    fc
      .array(fc.tuple(key, tie("json")), { maxLength: 4 })
      .map((fields) => `{${fields.map(([name, value]) => `"${name}":${value}`).join()}}`),
  ),
}));

/** Unlike deep equality, this sees a key named __proto__. */
const fields = (value: any): unknown =>
  typeof value === "object" && value && !Array.isArray(value)
    ? {
        fields: Object.keys(value)
          .sort()
          .map((name) => [name, fields(value[name])]),
      }
    : Array.isArray(value)
      ? value.map(fields)
      : value;

test("every saved state comes back, however often and in whatever order it is asked for", () => {
  fc.assert(
    fc.property(fc.array(json, { maxLength: 8 }), (texts) => {
      let saved: Saved | undefined;
      const points = texts.map((text) => {
        const delta = deltaBetween(stateFrom(saved), JSON.parse(text));
        if (delta) saved = { delta: JSON.parse(JSON.stringify(delta)), before: saved };
        return { text, saved };
      });
      for (const point of [...points.toReversed(), ...points])
        expect(fields(stateFrom(point.saved))).toEqual(fields(JSON.parse(point.text)));
    }),
    { seed: 3, numRuns: 1000 },
  );
});

test("an equal state has no delta, and an appended item costs only itself", () => {
  fc.assert(
    fc.property(fc.array(json), json, (items, item) => {
      const state = (list: string[]) => JSON.parse(`{"messages":[${list.join()}]}`);
      expect(deltaBetween(state(items), state(items))).toBeUndefined();
      expect(JSON.stringify(deltaBetween(state(items), state([...items, item]))).length).toBeLessThan(
        item.length + 70,
      );
    }),
    { seed: 3 },
  );
});
