/** Works a value out on first use. Most answers need few of a prompt's tables. */
export function lazy<T>(create: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: create() };
    return made.value;
  };
}
