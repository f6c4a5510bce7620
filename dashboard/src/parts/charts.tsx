import type { ReactNode } from "react";

interface BarProps {
  /** Laid end to end, each in the colour that its class gives to text. */
  parts: { amount: number; colour: string }[];
  whole: number;
}

/** The figures that it draws are always written beside it. */
export function Bar({ parts, whole }: BarProps): ReactNode {
  const share = (amount: number): string => `${whole > 0 ? (amount / whole) * 100 : 0}%`;
  return (
    <svg aria-hidden className="h-1.5 w-full rounded-full bg-line">
      {parts.map(({ amount, colour }, index) => (
        <rect
          key={index}
          x={share(parts.slice(0, index).reduce((sum, part) => sum + part.amount, 0))}
          width={share(amount)}
          height="100%"
          className={`fill-current ${colour}`}
        />
      ))}
    </svg>
  );
}
