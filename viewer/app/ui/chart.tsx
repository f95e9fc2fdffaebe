import { scaleLinear } from 'd3-scale';
import { line } from 'd3-shape';
import { type KeyboardEvent, type PointerEvent, type ReactNode, useState } from 'react';
import { numbered } from './page.tsx';
import { colourOf, Point, SeriesName } from './series.tsx';

export interface Axis {
  /** In rising order. The first and the last are the axis's ends. */
  ticks: number[];
  format(value: number): string;
}

export interface Datum {
  x: number;
  y: number;
  /** Written under the point. */
  label?: string;
  link?: { href: string; name: string };
}

export interface Line {
  name: string;
  series: number;
  data: Datum[];
  dashed?: boolean;
  hidesPoints?: boolean;
}

interface Props {
  label: string;
  x: Axis;
  y: Axis;
  lines: Line[];
  /** The first line of the tooltip. By default it is the value as the axis gives it. */
  titleAt?(x: number): string;
}

/** The ticks of a figure that runs from 0 to 1. */
export const SHARES = [0, 0.25, 0.5, 0.75, 1];

/** From 0 to a round number that is at least `largest`. */
export function axisUpTo(largest: number, format: Axis['format']): Axis {
  const scale = scaleLinear([0, largest || 1], [0, 1]).nice(3);
  return { ticks: [...new Set([...scale.ticks(3), ...scale.domain()])], format };
}

/** The whole numbers from `first` to `last`, with at most `most` evenly spread ticks. */
export function countingAxis(first: number, last: number, most: number, format: Axis['format']): Axis {
  const gaps = Math.min(most - 1, last - first);
  const tickAt = (place: number): number => first + Math.round((place * (last - first)) / (gaps || 1));
  return { ticks: Array.from({ length: gaps + 1 }, (_, place) => tickAt(place)), format };
}

const endsOf = ({ ticks }: Axis): number[] => [ticks[0] ?? 0, ticks.at(-1) ?? 1];

/** Everything is placed in percent, so a chart fits any width without being measured or drawn again. */
export function Chart({ label, x, y, lines, titleAt = x.format }: Props): ReactNode {
  const left = scaleLinear(endsOf(x), [4, 90]);
  const top = scaleLinear(endsOf(y), [100, 0]);
  const pathOf = line<Datum>(
    (datum) => left(datum.x),
    (datum) => top(datum.y),
  );
  const stops = [...new Set(lines.flatMap(({ data }) => data.map((datum) => datum.x)))].sort((a, b) => a - b);
  const [stop, setStop] = useState<number>();

  function point({ clientX, currentTarget }: PointerEvent): void {
    const box = currentTarget.getBoundingClientRect();
    const distance = (value: number): number => Math.abs(left(value) - (100 * (clientX - box.left)) / box.width);
    setStop(stops.toSorted((a, b) => distance(a) - distance(b))[0]);
  }

  function step({ key }: KeyboardEvent): void {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (by) setStop(stops[stops.indexOf(stop ?? Number.NaN) + by] ?? stop);
  }

  return (
    <figure
      className="chart"
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys move its tooltip
      tabIndex={0}
      onPointerMove={point}
      onPointerLeave={() => setStop(undefined)}
      onFocus={() => setStop(stop ?? stops[0])}
      onBlur={() => setStop(undefined)}
      onKeyDown={step}
    >
      <svg role="none">
        {y.ticks.map((tick) => (
          <svg key={tick} role="none" y={`${top(tick)}%`}>
            <line x2="100%" />
            <text x={-8} dy="0.35em" textAnchor="end">
              {y.format(tick)}
            </text>
          </svg>
        ))}
        {x.ticks.map((tick) => (
          <text key={tick} x={`${left(tick)}%`} y="100%" dy={20} textAnchor="middle">
            {x.format(tick)}
          </text>
        ))}
        {stop !== undefined && <line x1={`${left(stop)}%`} x2={`${left(stop)}%`} y2="100%" />}
        <svg role="none" viewBox="0 0 100 100" preserveAspectRatio="none">
          {lines.map(({ name, series, data, dashed }) => (
            <path
              key={name}
              className={dashed ? 'line dashed' : 'line'}
              stroke={colourOf(series)}
              d={pathOf(data) ?? undefined}
            />
          ))}
        </svg>
        {lines.flatMap(({ name, series, data, hidesPoints }) =>
          numbered(hidesPoints ? [] : data).map(([place, datum]) => (
            <svg key={`${place} ${name}`} role="none" x={`${left(datum.x)}%`} y={`${top(datum.y)}%`}>
              <Marker series={series} datum={datum} />
            </svg>
          )),
        )}
      </svg>
      {stop !== undefined && (
        <div className="tooltip" role="status" style={left(stop) < 50 ? { right: 0 } : { left: 0 }}>
          <strong>{titleAt(stop)}</strong>
          {lines.map(({ name, series, data }) => {
            const datum = data.find((each) => each.x === stop);
            return datum && <SeriesName key={name} series={series} name={`${name}: ${y.format(datum.y)}`} />;
          })}
        </div>
      )}
    </figure>
  );
}

function Marker({ series, datum: { label, link } }: { series: number; datum: Datum }): ReactNode {
  const marker = (
    <>
      <Point series={series} />
      {label && (
        <text className="point-label" y={18}>
          {label}
        </text>
      )}
    </>
  );
  if (!link) return marker;
  // A list leads to the same places, so the Tab key passes over the points.
  return (
    <a href={link.href} aria-label={link.name} tabIndex={-1}>
      <circle r={9} fill="transparent" />
      {marker}
    </a>
  );
}
