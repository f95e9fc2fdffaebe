export interface Memo<T> {
  (key: string, make: () => Promise<T>): Promise<T>;
  clear(): void;
}

/** Makes each key's value once, also for callers that come at the same time. A failure is not remembered. */
export function memoize<T>(): Memo<T> {
  const values = new Map<string, Promise<T>>();
  function once(key: string, make: () => Promise<T>): Promise<T> {
    const known = values.get(key);
    if (known) return known;
    const value = make();
    values.set(key, value);
    value.catch(() => values.delete(key));
    return value;
  }
  return Object.assign(once, { clear: () => values.clear() });
}
