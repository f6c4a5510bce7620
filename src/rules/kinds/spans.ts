// Rules on any span or span event, by name and attributes.
import { z } from "zod";
import type { Field } from "../../input/field.ts";
import { countSchema, nameSchema } from "../../input/schemas.ts";
import type { Attributes, Span } from "../../run/span.ts";
import { LACKS, MissingEvidence } from "../evidence.ts";
import { show } from "../expression/values.ts";
import { compilePattern } from "../pattern.ts";
import { type CompiledCheck, defineKind } from "../rule.ts";
import { matchesPartly, partialSchema } from "./matching.ts";

const shape = {
  attributes: partialSchema.optional().describe("Only those that have at least these attributes count."),
  min: countSchema.optional().describe("The default is 1, or 0 with `max: 0`."),
  max: countSchema.optional(),
};

interface Item {
  name: string;
  attributes: Attributes;
  spanId: string;
}

/** `*` in a name stands for any text. */
function nameMatcher(name: string): (other: string) => boolean {
  if (!name.includes("*")) return (other) => other === name;
  const literals = name.split("*").map((part) => part.replace(/[\\^$.|?+()[\]{}]/g, "\\$&"));
  const pattern = compilePattern(`(?s)^${literals.join(".*")}$`);
  return (other) => pattern.test(other);
}

function countCheck(
  noun: "span" | "span_event",
  name: string,
  { attributes = {}, max = Infinity, min = Math.min(1, max) }: z.infer<z.ZodObject<typeof shape>>,
  field: Field,
  itemsOf: (spans: readonly Span[]) => readonly Item[],
): CompiledCheck {
  if (min > max) field.at("min").report(`"min" is above "max", so no run could pass.`);
  if (min === 0 && max === Infinity)
    field.at("min").report(`With "min: 0" and no "max", every run would pass.`);
  const isNamed = nameMatcher(name);
  const wanted = Object.keys(attributes);
  const label = `${noun.replace("_", " ")} "${name}"${wanted.length > 0 ? ` with ${show(attributes)}` : ""}`;
  return {
    defaultId: `${noun}:${name}`,
    mentions: [
      "spans",
      ...Object.entries(attributes).map(([key, value]) =>
        typeof value === "object" ? "nested attribute" : `attribute ${key}=${value as string}`,
      ),
    ],
    *atEnd({ spans, history }) {
      if (!spans) throw new MissingEvidence(LACKS.spans);
      const named = itemsOf(spans).filter((item) => isNamed(item.name));
      const found = named.filter((item) => matchesPartly(attributes, item.attributes));
      const message = `Found ${found.length} of ${label}.`;
      if (found.length > max) {
        yield {
          message,
          expected: `at most ${max}`,
          actual: `${found.length}`,
          spanIds: found.map((item) => item.spanId),
        };
      }
      const partial = history.gaps.find((gap) => gap.missing === "spans");
      if (partial) throw new MissingEvidence(partial);
      if (found.length >= min) return;
      const near = named.find((item) => !found.includes(item));
      const has = near && show(Object.fromEntries(wanted.map((key) => [key, near.attributes[key]])));
      yield {
        message,
        expected: `at least ${min}`,
        actual: `${found.length}${has ? `; one of that name has ${has}` : ""}`,
      };
    },
  };
}

export const spanRule = defineKind(
  { span: nameSchema.describe("A span of this name exists. * stands for any text."), ...shape },
  (spec, field) => countCheck("span", spec.span, spec, field, (spans) => spans),
);

export const spanEventRule = defineKind(
  {
    span_event: nameSchema.describe("A span event of this name exists. * stands for any text."),
    on_span: nameSchema.optional().describe("Look only at spans of this name."),
    ...shape,
  },
  (spec, field) => {
    const isHolder = nameMatcher(spec.on_span ?? "*");
    return countCheck("span_event", spec.span_event, spec, field, (spans) =>
      spans
        .filter((span) => isHolder(span.name))
        .flatMap(({ events, spanId }) => events.map((event) => ({ ...event, spanId }))),
    );
  },
);
