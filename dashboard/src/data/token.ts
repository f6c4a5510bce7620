import { Cell, storedCell } from "./cell.ts";
import { clearRoute, decoded } from "./route.ts";

export const token = storedCell("token");
/** Why the server did not take the last token. */
export const refusal = new Cell("");

/** Takes a token, or a whole link that holds one. */
export function signIn(text: string): void {
  const inLink = /#token=(.*)/.exec(text)?.[1];
  refusal.set("");
  token.set((inLink === undefined ? text : decoded(inLink)).trim());
}

/** The token leaves the address at once, so that a link copied from there does not carry it. */
export function watchAddressForToken(): void {
  const take = (): void => {
    if (!location.hash.startsWith("#token=")) return;
    signIn(location.hash);
    clearRoute();
  };
  take();
  addEventListener("hashchange", take);
}
