// What "a whole token" means for `seen`.
import { charge } from "../expression/budget.ts";

const WORD = /[\p{L}\p{M}\p{N}_]+/gu;
/** These scripts put no spaces between words, so each of their letters is a word. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/gu;
const JOINED = /^[\p{L}\p{M}\p{N}_]{2}$/u;
const INSIDE_NUMBER = /^(?:\d\.\d|\d,\d{3}(?!\d))/;
const NUMBER =
  /(?<![\p{L}\p{M}\p{N}_]|\d\.)(?:(?<![\p{L}\p{N}])-)?(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|0|[1-9]\d*)(?:\.\d+)?(?![\p{L}\p{M}\p{N}_]|\.\d)/gu;

export function wordsOf(text: string): string[] {
  return text.replace(UNSPACED, " $& ").match(WORD) ?? [];
}

/** The numbers that stand alone in a text: "$1,200.50" holds 1200.5, and neither 200 nor 50. */
export function numbersOf(text: string): number[] {
  const found = text.replace(UNSPACED, " ").match(NUMBER) ?? [];
  return found.map((number) => Number(number.replaceAll(",", "")));
}

/** Whether cutting the text before this position would split a word or a number. */
function splitsToken(text: string, at: number): boolean {
  if (at === 0) return false;
  const pair = text.slice(at - 1, at + 1);
  if (JOINED.test(pair)) return pair.search(UNSPACED) < 0;
  return [at - 1, at - 2].some((start) => start >= 0 && INSIDE_NUMBER.test(text.slice(start, start + 6)));
}

/** bob@example.com does not stand in alice.bob@example.com, nor in bob@example.com.au. */
function isInLongerAddress(text: string, start: number, end: number): boolean {
  return (
    /\w[.+-]$/.test(text.slice(Math.max(0, start - 2), start)) || /^[.-]\w/.test(text.slice(end, end + 2))
  );
}

export function holdsToken(text: string, token: string): boolean {
  // A plain search is far quicker than other work on text.
  charge(1 + (text.length >> 10));
  for (let at = text.indexOf(token); at >= 0; at = text.indexOf(token, at + 1)) {
    charge(1 + (token.length >> 6));
    const end = at + token.length;
    if (token.includes("@") && isInLongerAddress(text, at, end)) continue;
    if (!splitsToken(text, at) && !splitsToken(text, end)) return true;
  }
  return false;
}
