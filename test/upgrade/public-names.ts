/** Lists what users depend on as lines of text, so that a line which is missing names what was broken. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { run } from '../sandbox/child.js';
import type { Json } from '../sandbox/client.js';
import { objectsIn } from './release.js';

const sorted = (lines: string[]) => [...new Set(lines)].sort();

/** Each command's flags, whether they take a value, and the values that they offer. */
export async function flagsOf(program: string): Promise<string[]> {
  const help = async (...command: string[]) => (await run(process.execPath, [program, ...command, '--help'])).stdout;
  const entries = (text: string, heading: string) =>
    text
      .split(`${heading}:\n`)[1]
      .split('\n\n')[0]
      .split(/\n(?= {2}\S)/)
      .map((entry) => entry.trim());

  const commands = entries(await help(), 'Commands').map((entry) => entry.split(' ')[0]);
  const lines = [];
  for (const command of [[], ...commands.filter((name) => name !== 'help').map((name) => [name])]) {
    for (const entry of entries(await help(...command), 'Options')) {
      const [usage] = entry.split('  ');
      const offered = /\(choices:([^:)]*)/.exec(entry)?.[1].match(/"\w+"/g) ?? [];
      const values = usage.includes('<') ? ['VALUE', ...offered.map((choice) => JSON.parse(choice))] : [''];
      for (const flag of usage.split(/,? /).filter((word) => word.startsWith('-'))) {
        lines.push(...values.map((value) => ['draingate', ...command, flag, value].join(' ').trim()));
      }
    }
  }
  return sorted(lines);
}

interface Field {
  path: string;
  schema: Json;
  required: boolean;
}

/** Every field of a JSON schema, however deep. */
function fieldsOf(root: Json, path: string, given = root, required = false): Field[] {
  const referred = given.$ref
    ?.split('/')
    .slice(1)
    .reduce((part: Json, key: string) => part[key], root);
  const schema = { ...referred, ...given };
  const { properties = {}, items, additionalProperties } = schema;
  return [
    { path, schema, required },
    ...Object.entries(properties).flatMap(([key, child]) =>
      fieldsOf(root, `${path}.${key}`, child, schema.required?.includes(key)),
    ),
    ...(items ? fieldsOf(root, `${path}[]`, items) : []),
    ...(additionalProperties?.type ? fieldsOf(root, `${path}.*`, additionalProperties) : []),
  ];
}

function typesAndValues({ path, schema }: Field): string[] {
  const types = [schema.type ?? 'any'].flat();
  return [
    ...types.map((type) => `${path}: ${type}`),
    ...(schema.enum ?? []).map((value: Json) => `${path} = ${value}`),
  ];
}

export function resourceSchemaFields(installYaml: string): Field[] {
  return objectsIn(installYaml)
    .filter(({ kind }) => kind === 'CustomResourceDefinition')
    .flatMap(({ spec }) =>
      spec.versions
        .filter(({ served }: Json) => served)
        .flatMap(({ name, schema }: Json) => fieldsOf(schema.openAPIV3Schema, `${name}/${spec.names.kind}`)),
    );
}

export function resourceFieldsOf(root: string): string[] {
  const installYaml = readFileSync(join(root, 'manifests/install.yaml'), 'utf8');
  return sorted(resourceSchemaFields(installYaml).flatMap(typesAndValues));
}

export function chartValuesOf(root: string): string[] {
  const schema = JSON.parse(readFileSync(join(root, 'manifests/chart/values.schema.json'), 'utf8'));
  return sorted(fieldsOf(schema, 'values').flatMap(typesAndValues));
}

/** From the module with the schemas of `-o json`. A field that was always printed has to stay so. */
export function jsonFieldsOf(results: Record<string, unknown>): string[] {
  const fields = Object.entries(results)
    .filter(([name]) => name.endsWith('Result'))
    .flatMap(([name, schema]) => fieldsOf(z.toJSONSchema(schema as z.ZodType, { unrepresentable: 'any' }), name));
  return sorted(fields.flatMap((field) => [...typesAndValues(field), ...(field.required ? [`${field.path}!`] : [])]));
}

/** The type and the labels of each metric in a prom-client registry. */
export function metricsOf(registry: Json): string[] {
  return sorted(
    registry
      .getMetricsAsArray()
      .flatMap(({ name, type, labelNames }: Json) => [
        `${name}: ${type}`,
        ...labelNames.map((label: string) => `${name}{${label}}`),
      ]),
  );
}

/** The path and the type of every value in some JSON. */
export function shapeOf(value: Json, path = ''): string[] {
  if (Array.isArray(value)) return sorted([`${path}: array`, ...value.flatMap((item) => shapeOf(item, `${path}[]`))]);
  if (typeof value !== 'object' || value === null) return [`${path}: ${typeof value}`];
  const inner = Object.entries(value).flatMap(([key, child]) => shapeOf(child, `${path}.${key}`));
  return sorted([`${path}: object`, ...inner]);
}

export const missingFrom = (present: string[], wanted: string[]) => wanted.filter((line) => !present.includes(line));
