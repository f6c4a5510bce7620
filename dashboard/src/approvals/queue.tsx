// New cards join at the end, and a settled card keeps its place for as long as its going could move a
// button under the pointer: a second click must never land on another run's "Approve".
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { usePointing } from "../parts/steady.ts";
import { useMore } from "../parts/use-more.tsx";
import { CallCard } from "./call-card.tsx";
import { type CardState, unsentNotes } from "./card.tsx";
import { PlanCard } from "./plan-card.tsx";
import { UnsettledCard } from "./unsettled-card.tsx";
import type { Waiting } from "./waiting.ts";

const LINGER_MS = 3000;

interface Slot {
  item: Waiting;
  goneAt?: number;
}

function merged(slots: readonly Slot[], waiting: readonly Waiting[]): Slot[] {
  const fresh = new Map(waiting.map((item) => [item.key, item]));
  const kept = slots.map((slot): Slot => {
    const item = fresh.get(slot.item.key);
    fresh.delete(slot.item.key);
    return item ? { item } : { goneAt: Date.now(), ...slot };
  });
  return [...kept, ...[...fresh.values()].map((item) => ({ item }))];
}

function cardFor(item: Waiting, state: CardState): ReactNode {
  if ("unsettled" in item) return <UnsettledCard key={item.key} item={item.unsettled} state={state} />;
  const { approval } = item;
  if (approval.kind === "plan") return <PlanCard key={item.key} approval={approval} state={state} />;
  return <CallCard key={item.key} approval={approval} state={state} />;
}

export function Queue({ waiting, empty }: { waiting: readonly Waiting[]; empty?: ReactNode }): ReactNode {
  const [slots, setSlots] = useState<Slot[]>([]);
  const [seen, setSeen] = useState<readonly Waiting[]>();
  if (seen !== waiting) {
    setSeen(waiting);
    setSlots(merged(slots, waiting));
  }
  const [pointing, handlers] = usePointing();
  const sweep = useEffectEvent(() => {
    // There is no telling where a finger is about to land.
    const aiming = !document.hidden && (pointing || matchMedia("(pointer: coarse)").matches);
    const lastOpen = aiming ? slots.findLastIndex(({ goneAt }) => !goneAt) : -1;
    const left = slots.filter(
      ({ item, goneAt }, index) =>
        !goneAt || index < lastOpen || Date.now() - goneAt < LINGER_MS || unsentNotes.get(item.key),
    );
    if (left.length < slots.length)
      setSlots((current) => current.filter((slot) => left.includes(slot) || !slots.includes(slot)));
  });
  useEffect(() => {
    const timer = setInterval(() => sweep(), 500);
    return () => clearInterval(timer);
  }, []);
  const dismiss = (key: string): void => {
    unsentNotes.delete(key);
    setSlots(slots.filter(({ item }) => item.key !== key));
  };
  const [shown, more] = useMore(slots, 25);
  if (slots.length === 0 && !empty) return null;
  return (
    <div {...handlers} className="grid grid-cols-1 content-start gap-4">
      {shown.map(({ item, goneAt }) =>
        cardFor(item, {
          key: item.key,
          gone: goneAt !== undefined,
          held: pointing,
          dismiss: () => dismiss(item.key),
        }),
      )}
      {more}
      {slots.length === 0 && empty}
    </div>
  );
}
