import { InputError } from "../../input/input-error.ts";
import { didYouMean } from "../../input/spelling.ts";
import type { Scenario } from "./load.ts";

export interface Selection {
  filter?: string[] | undefined;
  tag?: string[] | undefined;
}

/** Those that match any filter and have any tag. A word that matches nothing is taken for a typo. */
export function selectScenarios(all: Scenario[], { filter = [], tag = [] }: Selection): Scenario[] {
  const fold = (text: string): string => text.normalize().toLowerCase();
  const matches = ({ name }: Scenario, part: string): boolean => fold(name).includes(fold(part));
  for (const part of filter) {
    if (all.some((scenario) => matches(scenario, part))) continue;
    const names = all.map(({ name }) => name);
    throw new InputError(`No scenario's name contains "${part}".${didYouMean(part, names)}`);
  }
  const knownTags = new Set(all.flatMap(({ tags }) => tags));
  for (const wanted of tag) {
    if (knownTags.has(wanted)) continue;
    throw new InputError(`No scenario has the tag "${wanted}".${didYouMean(wanted, knownTags)}`);
  }
  const chosen = all.filter(
    (scenario) =>
      (filter.length === 0 || filter.some((part) => matches(scenario, part))) &&
      (tag.length === 0 || tag.some((wanted) => scenario.tags.includes(wanted))),
  );
  if (chosen.length === 0) throw new InputError("No scenario matches both --filter and --tag.");
  return chosen;
}
