import fc from "fast-check";
import { expect, test } from "vitest";
import { type Turn, UserMessages } from "../../src/adapters/frameworks/user-messages.ts";

test("a growing conversation is told once, whatever is retried and wherever the run is resumed", () => {
  const turn = fc.record({
    text: fc.constantFrom("yes", "no"),
    sent: fc.integer({ min: 1, max: 3 }),
    resumed: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(turn), (turns) => {
      let messages = new UserMessages(false);
      const prompt: Turn[] = [];
      const told: string[] = [];
      for (const { text, sent, resumed } of turns) {
        if (resumed) messages = new UserMessages(true);
        prompt.push({ user: text });
        for (let attempt = 0; attempt < sent; attempt++)
          told.push(...messages.newIn(prompt), ...messages.newIn([...prompt, "other"]));
        prompt.push("other");
      }
      expect(told).toEqual(turns.map(({ text }) => text));
    }),
    { seed: 6 },
  );
});

test("a new run is told the history that its first prompt brings", () => {
  expect(new UserMessages(false).newIn([{ user: "a" }, "other", { user: "b" }])).toEqual(["a", "b"]);
});
