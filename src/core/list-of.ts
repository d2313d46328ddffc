/** Such as "a, b and 3 more". */
export function listOf(items: readonly string[], most = 6): string {
  const rest = items.length - most;
  return items.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}
