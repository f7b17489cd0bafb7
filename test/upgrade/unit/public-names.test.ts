import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { Metrics } from '../../../src/audit/metrics.js';
import * as results from '../../../src/cli/terminal/results.js';
import { renderChart } from '../../generate/manifests.js';
import { builtProgram } from '../../sandbox/index.js';
import {
  chartValuesOf,
  flagsOf,
  jsonFieldsOf,
  metricsOf,
  missingFrom,
  resourceFieldsOf,
  resourceSchemaFields,
} from '../public-names.js';
import { checkout, objectsIn, releases } from '../release.js';
import { isRemoved, removedFields } from '../removed-fields.js';

const read = (path: string) => readFileSync(join(checkout, path), 'utf8');

let flags: Promise<string[]> | undefined;

describe.for(releases)('compared with $name', (released) => {
  test.for([
    ['command and flag', 'flags', () => (flags ??= flagsOf(builtProgram))],
    ['field of the JSON output', 'jsonFields', () => jsonFieldsOf(results)],
    ['metric and label', 'metrics', () => metricsOf(new Metrics().registry)],
    ['field of a resource', 'resourceFields', () => resourceFieldsOf(checkout)],
    ['chart value', 'chartValues', () => chartValuesOf(checkout)],
  ] as const)('this version has every %s', async ([, list, present]) => {
    const wanted = released.json('public-names')[list].filter((line: string) => !isRemoved(line));
    expect(wanted).not.toHaveLength(0);
    expect(missingFrom(await present(), wanted)).toEqual([]);
  });

  test('no released object of a CRD requires a field that a released writer may leave out', () => {
    const before = new Map(resourceSchemaFields(released.read('manifests/install.yaml')).map((one) => [one.path, one]));
    const newlyRequired = resourceSchemaFields(read('manifests/install.yaml'))
      .filter(({ path, required }) => required && !before.get(path)?.required)
      .filter(({ path }) => before.has(path.replace(/\.[^.]+$/, '')));
    expect(newlyRequired.map(({ path }) => path)).toEqual([]);
  });

  test('the released values file renders every released object from this chart', { timeout: 600_000 }, async () => {
    const names = (yaml: string) => objectsIn(yaml).map(({ kind, metadata }) => `${kind}/${metadata.name}`);
    const rendered = await renderChart(parse(released.read('manifests/chart/values.yaml')));
    expect(missingFrom(names(rendered), names(released.read('manifests/install.yaml')))).toEqual([
      'Namespace/draingate',
    ]);
  });
});

test('each removed field was released, has gone, and is named in the changelog', () => {
  const has = (lines: string[], field: string) => lines.some((line) => line.startsWith(`v1/${field}: `));
  const released = releases.flatMap((release) => release.json('public-names').resourceFields);
  const isNamed = (field: string) => read('CHANGELOG.md').includes(`\`${field.replace(/^\w+\./, '')}\``);
  expect({
    neverReleased: removedFields.filter((field) => !has(released, field)),
    stillThere: removedFields.filter((field) => has(resourceFieldsOf(checkout), field)),
    notInChangelog: removedFields.filter((field) => !isNamed(field)),
  }).toEqual({ neverReleased: [], stillThere: [], notInChangelog: [] });
});
