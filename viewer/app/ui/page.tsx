import { type ReactNode, useEffect, useLayoutEffect, useRef } from 'react';
import { href } from '../route.ts';
import { snapshot } from '../snapshot.ts';
import { Icon } from './icon.tsx';
import { ThemeSwitch } from './theme.tsx';

// Going back finds a view where it was left. The browser would try that before the view has been drawn.
history.scrollRestoration = 'manual';
addEventListener('click', () => history.replaceState({ scrollY }, ''), { capture: true });

export interface Crumb {
  label: string;
  to?: string;
}

export function Page({ title, trail, children }: { title: string; trail: Crumb[]; children: ReactNode }): ReactNode {
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    document.title = `${title} · passk`;
  }, [title]);
  useLayoutEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, history.state?.scrollY ?? 0);
  }, []);
  return (
    <>
      <header className="top-bar">
        <nav aria-label="Breadcrumb">
          <a className="brand" href={href('')}>
            <Icon name="check" />
            passk
          </a>
          {trail.map(({ label, to }) => (
            <a key={`${label} ${to}`} className="crumb" href={to} aria-current={to ? undefined : 'page'}>
              {label}
            </a>
          ))}
        </nav>
        <ThemeSwitch />
      </header>
      <main ref={main} tabIndex={-1}>
        {children}
        {snapshot && <footer className="muted">{snapshot.contents}</footer>}
      </main>
    </>
  );
}

export function Card(props: { title: string; hint?: ReactNode; id?: string; children: ReactNode }): ReactNode {
  return (
    <section className="card" aria-label={props.title} id={props.id} tabIndex={props.id ? -1 : undefined}>
      <header>
        <h2>{props.title}</h2>
        {props.hint && <span className="muted">{props.hint}</span>}
      </header>
      {props.children}
    </section>
  );
}

/** For items that have no name of their own, in a list that is never reordered. */
export function numbered<T>(items: readonly T[]): [place: number, item: T][] {
  return [...items.entries()];
}

/** Brings a part of the page into sight, if it is not, and starts the Tab key there. */
export function reveal(id: string): void {
  const element = document.getElementById(id);
  if (!element) return;
  element.focus({ preventScroll: true });
  const { top, bottom, height } = element.getBoundingClientRect();
  if (top < 64 || bottom > innerHeight)
    element.scrollIntoView({ block: height > innerHeight / 2 ? 'start' : 'center' });
}
