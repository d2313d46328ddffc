/** Works a value out on first use. Most answers need few of a prompt's tables. */
export function lazy<T>(create: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: create() };
    return made.value;
  };
}

/** Works a value out once for each object, and keeps it for as long as the object is in use. */
export function perObject<Key extends object, Value>(create: (key: Key) => Value): (key: Key) => Value {
  const made = new WeakMap<Key, Value>();
  return (key) => made.get(key) ?? (made.set(key, create(key)).get(key) as Value);
}

let objects = 0;
/** Names an object in the key of a cache. */
export const numberOf = perObject((_: object) => ++objects);
