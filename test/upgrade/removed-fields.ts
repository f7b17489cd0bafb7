import type { Json } from '../sandbox/index.js';

/**
 * The fields of a released resource that this version no longer has, such as `Drain.status.message`. One entry covers
 * the fields below it. CHANGELOG.md must name each by its path without the kind, in backticks.
 */
export const removedFields: string[] = ['Drain.status.lastRequest.skipVolumes', 'Drain.status.lastRequest.waitUntil'];

/** For a line of `public-names.json`, such as `v1/Drain.status.message: string`. */
export function isRemoved(line: string): boolean {
  const path = /^\w+\/([^: ]*)/.exec(line)?.[1] ?? '';
  return removedFields.some((field) => path === field || path.startsWith(`${field}.`) || path.startsWith(`${field}[`));
}

export function withoutRemovedFields(value: Json, path: string = `v1/${value.kind}`): Json {
  if (Array.isArray(value)) return value.map((item) => withoutRemovedFields(item, `${path}[]`));
  if (typeof value !== 'object' || value === null) return value;
  const kept = Object.entries(value).filter(([key]) => !isRemoved(`${path}.${key}`));
  return Object.fromEntries(kept.map(([key, inner]) => [key, withoutRemovedFields(inner, `${path}.${key}`)]));
}
