/** `npm run manifests`: writes the CRDs and the policy's fields into the chart, then renders manifests/install.yaml from the chart. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Document, parseAllDocuments, stringify } from 'yaml';
import { customResourceDefinitions } from '../../src/api/crds.js';
import { BACKEND_FIELDS } from '../../src/drainers/statefulset/backends.js';
import { LABEL_KEY } from '../../src/api/selector.js';
import { helmTools, installTools, run, type Json } from '../sandbox/index.js';

export const chart = fileURLToPath(new URL('../../manifests/chart', import.meta.url));
export const crdsFile = join(chart, 'files/crds.yaml');
export const valuesSchemaFile = join(chart, 'values.schema.json');
export const installFile = join(chart, '../install.yaml');

/** What each object needs comes before it, and the gate closes last. Helm's own order differs between its versions. */
const APPLY_ORDER = [
  'Namespace',
  'CustomResourceDefinition',
  'PriorityClass',
  'ServiceAccount',
  'ClusterRole',
  'ClusterRoleBinding',
  'Role',
  'RoleBinding',
  'NetworkPolicy',
  'Service',
  'Deployment',
  'PodDisruptionBudget',
  'ValidatingAdmissionPolicy',
  'ValidatingAdmissionPolicyBinding',
  'ValidatingWebhookConfiguration',
];

const labels = { 'app.kubernetes.io/name': 'draingate' };

export function crdsYaml(): string {
  const documents = customResourceDefinitions(BACKEND_FIELDS).map((crd: Json) =>
    stringify(
      { ...crd, metadata: { ...crd.metadata, labels } },
      { aliasDuplicateObjects: false, lineWidth: 120, version: '1.1' },
    ),
  );
  return `# Generated from src/api by \`npm run manifests\`.\n${documents.join('---\n')}`;
}

/**
 * The API server checks the values, but would drop a misspelt field with a mere warning. Maps are checked whole, because
 * Helm's patches drop a key that has no value before the API server's checks can see it.
 */
function fieldNames({ properties, items, additionalProperties }: Json): Json {
  if (additionalProperties) {
    const { type, pattern } = additionalProperties;
    // Labels have a pattern for their values. Annotations have none, and may have capitals in a key's prefix.
    const keyPattern = pattern ? LABEL_KEY.source : LABEL_KEY.source.replaceAll(/(?<!A-Z)a-z/g, 'A-Za-z');
    return { minProperties: 1, propertyNames: { pattern: keyPattern }, additionalProperties: { type, pattern } };
  }
  if (items) return { items: fieldNames(items) };
  if (!properties) return {};
  const entries = Object.entries(properties).map(([name, field]) => [name, fieldNames(field)]);
  return { additionalProperties: false, properties: Object.fromEntries(entries) };
}

/** values.schema.json, with the line for `policy` made anew. */
export function valuesSchema(): string {
  const crd: Json = customResourceDefinitions(BACKEND_FIELDS).find(
    ({ spec }: Json) => spec.names.kind === 'DrainPolicy',
  );
  const policy = { type: 'object', ...fieldNames(crd.spec.versions[0].schema.openAPIV3Schema.properties.spec) };
  return readFileSync(valuesSchemaFile, 'utf8').replace(
    /^( {4}"policy": ).*/m,
    (_line, start) => `${start}${JSON.stringify(policy)},`,
  );
}

/** `helm template` with these values. Rejects with Helm's message. */
export async function renderChart(values: Json = {}, flags: string[] = []): Promise<string> {
  const helm = join(await installTools(helmTools), 'helm');
  const args = ['template', 'draingate', chart, '--namespace=draingate', '--kube-version=1.30.0', '--values=-'];
  const { code, stdout, stderr } = await run(helm, [...args, ...flags], { input: JSON.stringify(values) });
  if (code !== 0) throw new Error(stderr);
  return stdout;
}

/** What manifests/install.yaml would be with these chart values. */
export async function installYaml(values: Json = {}): Promise<string> {
  const rendered = (await renderChart(values, ['--no-hooks'])).replace(/^# (Source:|Generated from) .*\n/gm, '');
  const metadata = { name: 'draingate', labels: { ...labels, 'pod-security.kubernetes.io/enforce': 'restricted' } };
  const rank = (document: Document) => APPLY_ORDER.indexOf(document.get('kind') as string);
  const documents = [new Document({ apiVersion: 'v1', kind: 'Namespace', metadata }), ...parseAllDocuments(rendered)]
    .filter((document) => document.has('kind'))
    .sort((a, b) => rank(a) - rank(b))
    .map((document) => document.toString({ directives: false, lineWidth: 0, flowCollectionPadding: false }));
  return `# Generated from manifests/chart by \`npm run manifests\`.\n${documents.join('---\n')}`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  writeFileSync(crdsFile, crdsYaml());
  writeFileSync(valuesSchemaFile, valuesSchema());
  writeFileSync(installFile, await installYaml());
}
