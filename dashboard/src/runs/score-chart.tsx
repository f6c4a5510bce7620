// Decisions are spaced evenly, not by time: calls take milliseconds and pauses take minutes.
import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import type { Thresholds } from "../../../src/settings/thresholds.ts";
import type { RunView } from "../../../src/guard/views.ts";
import { colourOf } from "../parts/badge.tsx";
import { plural, timeOfDay } from "../parts/format.ts";

const [TOP, BASE, RAIL, HEIGHT] = [8, 148, 168, 202];
const [LEFT, RIGHT] = [28, 56];
const CHARACTER_WIDTH = 6.7;

const yOf = (score: number): number => BASE - (Math.min(score, 100) / 100) * (BASE - TOP);

export const CHART_KEY = (
  <span className="flex flex-wrap gap-x-3">
    <span>
      <span className="text-info">◆</span> checkpoint
    </span>
    <span>
      <span className="text-info">◇</span> before an irreversible call
    </span>
    <span>
      <span className="text-undo">┊</span> rolled back
    </span>
  </span>
);

export function ScoreChart({ run, thresholds }: { run: RunView; thresholds: Thresholds }): ReactNode {
  const svg = useRef<SVGSVGElement>(null);
  const [width, setWidth] = useState(600);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry!.contentRect.width));
    observer.observe(svg.current!);
    return () => observer.disconnect();
  }, []);

  const { decisions, checkpoints, rollbacks } = run;
  const step = Math.max(1, width - LEFT - RIGHT) / Math.max(decisions.length, 1);
  const xOf = (index: number): number => LEFT + (index + 0.5) * step;
  const lastOfCall = new Map(decisions.map(({ callId }, index) => [callId, index]));
  const radius = Math.max(1.5, Math.min(4.5, step / 3));
  const letters = Math.floor(step / CHARACTER_WIDTH) - 1;
  const levels = (["pause", "rollback", "stop"] as const).filter((level) => thresholds[level] <= 100);
  const label = `Scores of ${plural(decisions.length, "decision")}. The highest is ${run.highestScore}.`;
  return (
    <svg ref={svg} role="img" aria-label={label} height={HEIGHT} className="w-full text-[11px]">
      <path d={`M${LEFT} ${BASE}H${width - RIGHT}`} className="stroke-edge" />
      {[0, ...levels.map((level) => thresholds[level])].map((score, index) => (
        <text key={index} x={LEFT - 8} y={yOf(score) + 4} textAnchor="end" className="fill-dim">
          {score}
        </text>
      ))}
      {levels.map((level) => (
        <g key={level} className={colourOf(level)}>
          <path
            d={`M${LEFT} ${yOf(thresholds[level])}H${width - RIGHT}`}
            strokeDasharray="4 4"
            className="stroke-current opacity-45"
          />
          <text x={width - RIGHT + 8} y={yOf(thresholds[level]) + 4} className="fill-current font-medium">
            {level}
          </text>
        </g>
      ))}
      {rollbacks.map(({ at, callId }, index) => {
        const after =
          lastOfCall.get(callId ?? "") ?? decisions.findLastIndex((decision) => decision.at <= at);
        if (after < 0) return null;
        return (
          <path
            key={index}
            d={`M${xOf(after + 0.3)} ${TOP}V${RAIL + 6}`}
            strokeDasharray="2 3"
            strokeWidth="1.5"
            className="stroke-undo"
          />
        );
      })}
      <polyline
        points={decisions.map(({ score }, index) => `${xOf(index)},${yOf(score)}`).join(" ")}
        strokeWidth="1.5"
        strokeLinejoin="round"
        className="fill-none stroke-dim opacity-60"
      />
      {decisions.map(({ at, tool, score, decision, shadow }, index) => (
        <g key={index}>
          <title>{`${timeOfDay(at)} ${tool}: ${shadow ?? decision}, score ${score}`}</title>
          <circle
            cx={xOf(index)}
            cy={yOf(score)}
            r={radius}
            className={`fill-current ${colourOf(shadow ?? decision)}`}
          />
          {letters >= 6 && (
            <text x={xOf(index)} y={HEIGHT - 8} textAnchor="middle" className="fill-dim font-mono">
              {tool.length > letters ? `${tool.slice(0, letters - 1)}…` : tool}
            </text>
          )}
        </g>
      ))}
      {checkpoints.map(({ id, kind, callId }) => {
        const index = callId === null ? -0.5 : lastOfCall.get(callId);
        if (index === undefined) return null;
        const x = xOf(index + { start: 0, result: 0.15, pre_irreversible: -0.15 }[kind]);
        return (
          <path
            key={id}
            d={`M${x} ${RAIL - radius}l${radius} ${radius} ${-radius} ${radius} ${-radius} ${-radius}z`}
            className={`stroke-info ${kind === "pre_irreversible" ? "fill-panel" : "fill-info"}`}
          >
            <title>{`Checkpoint ${id}`}</title>
          </path>
        );
      })}
    </svg>
  );
}
