import {
  symbol,
  symbolCircle,
  symbolCross,
  symbolDiamond,
  symbolSquare,
  symbolStar,
  symbolTriangle,
  symbolWye,
} from 'd3-shape';
import type { ReactNode } from 'react';

const SHAPES = [symbolCircle, symbolDiamond, symbolSquare, symbolTriangle, symbolStar, symbolCross, symbolWye].map(
  (shape) => symbol(shape, 56)() ?? '',
);
const COLOURS = 6;

/** A version keeps one colour and one shape in every chart and table of a view. */
export const colourOf = (series: number): string => `var(--series-${series % COLOURS})`;

/** Drawn around the origin. */
export function Point({ series }: { series: number }): ReactNode {
  return <path className="point" d={SHAPES[series % SHAPES.length]} fill={colourOf(series)} />;
}

export function SeriesName({ series, name }: { series: number; name: string }): ReactNode {
  return (
    <span className="series-name">
      <svg viewBox="-7 -7 14 14" aria-hidden="true">
        <Point series={series} />
      </svg>
      <bdi>{name}</bdi>
    </span>
  );
}

export function Legend({ names, children }: { names: string[]; children?: ReactNode }): ReactNode {
  return (
    <div className="legend">
      {names.map((name, series) => (
        <SeriesName key={name} series={series} name={name} />
      ))}
      {children}
    </div>
  );
}
