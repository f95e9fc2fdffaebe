/** Gathers the values of each key. Node 20 has no `Map.groupBy`. */
export function grouped<Key, Value>(entries: Iterable<readonly [Key, Value]>): Map<Key, Value[]> {
  const groups = new Map<Key, Value[]>();
  for (const [key, value] of entries) {
    const group = groups.get(key);
    if (group) group.push(value);
    else groups.set(key, [value]);
  }
  return groups;
}

/** As `grouped`, with the names sorted. */
export function byName<Value>(entries: Iterable<readonly [string, Value]>): [string, Value[]][] {
  return [...grouped(entries)].sort(([a], [b]) => (a < b ? -1 : 1));
}

/** How often each key occurs. */
export function countEach<Key>(keys: Iterable<Key>): Map<Key, number> {
  const counts = new Map<Key, number>();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}
