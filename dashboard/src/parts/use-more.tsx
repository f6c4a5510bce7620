import { type ReactNode, useState } from "react";
import { count } from "./format.ts";

/** The start of a long list, and a button that shows more of it. */
export function useMore<Item>(items: readonly Item[], step: number): [shown: Item[], more: ReactNode] {
  const [limit, setLimit] = useState(step);
  const more = items.length > limit && (
    <button
      type="button"
      className="link block w-full p-3 text-center"
      onClick={() => setLimit(limit + step)}
    >
      Show more ({count(items.length - limit)} left)
    </button>
  );
  return [items.slice(0, limit), more];
}
