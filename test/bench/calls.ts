import type { Json } from '../sandbox/index.js';

/** Prints to stderr how many calls of each verb and resource there were for each of `units` things. */
export function printCalls(title: string, calls: Json[], units: number): void {
  const counts = new Map<string, number>();
  for (const { verb, objectRef, requestURI, responseStatus } of calls) {
    const resource = objectRef ? [objectRef.resource, objectRef.subresource].filter(Boolean).join('/') : requestURI;
    const key = `${verb} ${resource}${responseStatus?.code >= 300 ? ` (${responseStatus.code})` : ''}`;
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  console.error(`  ${title}:`);
  for (const [key, count] of [...counts].sort(([, a], [, b]) => b - a)) {
    console.error(`  ${(count / units).toFixed(2).padStart(6)}  ${key}`);
  }
}
