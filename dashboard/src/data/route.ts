// Views are addressed after the "#", which works the same from a server and from a file.
import { Cell, useCell } from "./cell.ts";

type Query = Record<string, string | number | null | undefined>;

const hash = new Cell(location.hash);
let unwritten: ReturnType<typeof setTimeout> | undefined;
addEventListener("hashchange", () => {
  clearTimeout(unwritten);
  hash.set(location.hash);
});

export function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** A path from its segments, with the parts of the query that have a value. */
export function pathOf(segments: readonly (string | number)[], query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) =>
    (value ?? "") === "" ? [] : [[name, `${value}`]],
  );
  return (
    segments.map(encodeURIComponent).join("/") + (given.length > 0 ? `?${new URLSearchParams(given)}` : "")
  );
}

export function hrefOf(segments: readonly (string | number)[], query?: Query): string {
  return `#/${pathOf(segments, query)}`;
}

/** Adds no step for the Back button. The address follows shortly: browsers refuse a change at each key press. */
export function replaceRoute(href: string): void {
  hash.set(href);
  clearTimeout(unwritten);
  unwritten = setTimeout(() => history.replaceState(null, "", href), 150);
}

export function clearRoute(): void {
  history.replaceState(null, "", location.pathname);
  hash.set("");
}

export interface Route {
  segments: string[];
  query: Partial<Record<string, string>>;
  /** The address of this view with some of its query changed. */
  withQuery: (changes: Query) => string;
}

export function useRoute(): Route {
  const [path = "", search] = useCell(hash)
    .slice(1)
    .split(/\?(.*)/s);
  const segments = path.split("/").filter(Boolean).map(decoded);
  const query = Object.fromEntries(new URLSearchParams(search));
  return { segments, query, withQuery: (changes) => hrefOf(segments, { ...query, ...changes }) };
}
