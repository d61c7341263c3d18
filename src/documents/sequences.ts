export function pairs<T>(items: T[]): [T, T][] {
  return items.slice(1).map((item, at) => [items[at] as T, item]);
}

export function splitWhere<T>(items: T[], startsGroup: (item: T, previous: T, group: T[]) => boolean): T[][] {
  const groups: T[][] = [];
  for (const item of items) {
    const group = groups.at(-1);
    if (group && !startsGroup(item, group.at(-1) as T, group)) group.push(item);
    else groups.push([item]);
  }
  return groups;
}

/** How often each value occurs, the most common first. */
export function frequencies<T>(values: T[]): Map<T, number> {
  const counts = new Map<T, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return new Map([...counts].sort((a, b) => b[1] - a[1]));
}

/** A table in which names that share a value stand in one key, with spaces between them. */
export function byName<T>(table: Record<string, T>): ReadonlyMap<string | undefined, T> {
  return new Map(Object.entries(table).flatMap(([names, value]) => names.split(" ").map((name) => [name, value])));
}

/** The list under a key. A new key gets an empty one. */
export function listAt<Key, T>(lists: Map<Key, T[]>, key: Key): T[] {
  const list = lists.get(key) ?? [];
  if (list.length === 0) lists.set(key, list);
  return list;
}
