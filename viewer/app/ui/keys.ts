import { useEffectEvent, useLayoutEffect } from 'react';

/** Single keys that work anywhere in a view, except while typing. */
export function useKeys(actions: Record<string, (event: KeyboardEvent) => void>): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const typing = event.target instanceof Element && event.target.matches('input, select, textarea');
    if (typing || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]?.(event);
  });
  // A plain effect runs some time after the view is drawn, and a key pressed meanwhile would be lost.
  useLayoutEffect(() => {
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
}
