type Cache<K, V> = { get(key: K): V | undefined; set(key: K, value: NoInfer<V>): unknown };

/** As `Map.prototype.getOrInsertComputed`, which Node 20 lacks. */
export function getOrInsert<K, V extends object>(map: Cache<K, V>, key: K, make: () => V): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

/** Keeps the answer for as long as the object lives. For what is asked again and again of a pod or a node, which never changes. */
export function memoized<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const answers = new WeakMap<K, V>();
  return (key) => {
    if (!answers.has(key)) answers.set(key, compute(key));
    return answers.get(key) as V;
  };
}
