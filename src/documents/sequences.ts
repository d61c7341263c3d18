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

/** The list under a key. A new key gets an empty one. */
export function listAt<Key, T>(lists: Map<Key, T[]>, key: Key): T[] {
  const list = lists.get(key) ?? [];
  if (list.length === 0) lists.set(key, list);
  return list;
}
