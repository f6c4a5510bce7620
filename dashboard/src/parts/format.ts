export const NONE = "–";

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 10 });

export function count(amount: number | null | undefined): string {
  return amount === null || amount === undefined ? NONE : numbers.format(amount);
}

export function plural(amount: number, noun: string): string {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

export function money(amount: number, currency: string | null | undefined): string {
  const digits = count(amount).replace(/\.\d$/, "$&0");
  return currency === "USD" ? `$${digits}` : [digits, currency].filter(Boolean).join(" ");
}

export function percent(share: number | null): string {
  if (share === null) return NONE;
  // Only all is 100%, and only none is 0%.
  return `${share > 0 && share < 1 ? Math.min(99, Math.max(1, Math.round(share * 100))) : share * 100}%`;
}

export function duration(ms: number | null | undefined): string {
  if (ms === null || ms === undefined) return NONE;
  if (ms > 0 && ms < 0.1) return "<0.1 ms";
  if (ms < 999.5) return `${Number(ms.toFixed(ms < 10 ? 1 : 0))} ms`;
  return ms < 60_000 ? `${Number((ms / 1000).toFixed(ms < 10_000 ? 2 : 1))} s` : roughly(ms);
}

export function roughly(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} days`;
}

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "medium",
  hourCycle: "h23",
});

export const timeOfDay = (at: number): string => clock.format(at);
export const dateAndTime = (at: number): string => calendar.format(at);

/** Characters that hide or reorder text would let a call look like another, so they are spelt out. */
export function visible(text: string): string {
  return text.replace(/(?![\n\t\u200c\u200d]|\r\n)[\p{Cc}\p{Cf}]/gu, (character) => {
    const hex = character.codePointAt(0)!.toString(16);
    return hex.length > 4 ? `\\u{${hex}}` : `\\u${hex.padStart(4, "0")}`;
  });
}
