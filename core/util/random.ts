import { hashBytes } from './hash.ts';

/** A seeded shuffle in which an item's rank depends on its name alone, so adding one item moves no other. */
export function shuffled<T>(items: readonly T[], seed: number, nameOf: (item: T) => string): T[] {
  return items
    .map((item) => ({ item, rank: hashBytes(`${seed}:${nameOf(item)}`) }))
    .sort((a, b) => (a.rank < b.rank ? -1 : 1))
    .map(({ item }) => item);
}
