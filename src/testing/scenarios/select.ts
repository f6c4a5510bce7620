import { InputError } from "../../input/input-error.ts";
import { didYouMean } from "../../input/spelling.ts";
import type { Scenario } from "./load.ts";

export interface Selection {
  filter?: string[] | undefined;
  tag?: string[] | undefined;
  shard?: string | undefined;
}

/** Scenarios are dealt out in turn, so that neighbours, which tend to be equally slow, go to different shards. */
function shardOf(scenarios: Scenario[], written: string): Scenario[] {
  const [index = 0, count = 0] = /^(\d+)\/(\d+)$/.exec(written)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count)
    throw new InputError(`--shard takes I/N, with I from 1 to N, such as 2/3; not "${written}".`);
  if (index > scenarios.length)
    throw new InputError(`Shard ${written} is empty: there are more shards than scenarios.`);
  return scenarios.filter((_scenario, at) => at % count === index - 1);
}

/** Those that match any filter and have any tag. A word that matches nothing is taken for a typo. */
export function selectScenarios(all: Scenario[], { filter = [], tag = [], shard }: Selection): Scenario[] {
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
  return shard === undefined ? chosen : shardOf(chosen, shard);
}
