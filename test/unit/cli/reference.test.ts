import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { referenceFile, renderReference } from '../../generate/reference.js';

test('docs/reference.md is what `npm run reference` writes', async () => {
  expect(readFileSync(referenceFile, 'utf8')).toBe(await renderReference());
});
