import { mapValues } from 'es-toolkit';
import { z } from 'zod';
import { auditSpec } from './audit-record.js';
import type { BackendFields } from './backends.js';
import { storedDrainStatus, storedRollSpec } from './conversions.js';
import { drainSpec } from './drain.js';
import { rules } from './fields.js';
import { leavingSetSpec } from './leaving-set.js';
import { planSpec, planStatus } from './maintenance-plan.js';
import { GROUP, MAX_NAME_LENGTH, POLICY_NAME } from './names.js';
import { pauseSpec } from './pause.js';
import { guardedSets, policySpec, policyStatus } from './policy.js';
import { reservationSpec } from './reservation.js';
import { rollStatus } from './roll.js';
import { DEFAULT_POLICY } from './settings.js';

export interface OpenApiSchema {
  type?: string;
  description?: string;
  enum?: string[];
  required?: string[];
  properties?: Record<string, OpenApiSchema>;
  items?: OpenApiSchema;
}

function openApi(schema: z.ZodType): OpenApiSchema {
  return z.toJSONSchema(schema, {
    target: 'openapi-3.0',
    io: 'input',
    unrepresentable: 'any',
    override({ jsonSchema }) {
      // A structural schema has no place for the first; the others are JavaScript's limits, not ours.
      delete jsonSchema.propertyNames;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      // Without a default the API server drops a key that has no value, and what is left of a selector selects more.
      const mapValue = jsonSchema.additionalProperties;
      if (typeof mapValue === 'object' && mapValue.type === 'string')
        jsonSchema.additionalProperties = { ...mapValue, default: '' };
    },
  }) as OpenApiSchema;
}

function drainSchema(backends: BackendFields): OpenApiSchema {
  const status = storedDrainStatus.extend({
    backend: z
      .object(mapValues(backends, ({ state }) => state.optional()))
      .optional()
      .describe("What a member's backend has yet to undo or clean up, recorded before each change."),
    exclusion: backends.opensearch.state
      .omit({ voting: true })
      .optional()
      .describe('Stored by 0.1 and 0.2: what is now backend.opensearch.'),
  });
  const local = `self.spec.target.kind == 'Node' && !has(self.spec.target.cluster)`;
  const fits = `size(self.spec.target.name) <= ${MAX_NAME_LENGTH - 'node-'.length}`;
  return openApi(
    z
      .object({
        spec: drainSpec.describe('What to drain, and for how long.'),
        status: status.optional().describe('Progress and recent history. Only the coordinator writes it.'),
      })
      .meta(
        rules([
          `!(${local} && ${fits}) || self.metadata.name == 'node-' + self.spec.target.name`,
          'metadata.name must be node-<spec.target.name>, so that a Node has only one Drain',
        ]),
      )
      .describe('The work order for draining one Node or one StatefulSet member. Deleting it undoes the drain.'),
  );
}

function policySchema(backends: BackendFields): OpenApiSchema {
  const names = Object.keys(backends);
  const entry = guardedSets
    .extend(mapValues(backends, ({ endpoint }) => endpoint.optional()))
    .meta(
      rules([
        `[${names.map((name) => `has(self.${name})`).join(', ')}].exists_one(isSet, isSet)`,
        `set exactly one of: ${names.join(', ')}`,
      ]),
    );
  const statefulSets = z.array(entry).max(128).optional().describe('The StatefulSets to guard. The first match wins.');
  const schema = openApi(
    z
      .object({
        spec: policySpec.extend({ statefulSets }).optional().describe('The settings. Each has a default.'),
        status: policyStatus.optional().describe('What the server has found out about the policy.'),
      })
      .meta(rules([`self.metadata.name == '${POLICY_NAME}'`, `metadata.name must be ${POLICY_NAME}`]))
      .describe('How draingate gates and drains. Optional, and applied without a restart.'),
  );
  for (const [key, value] of Object.entries(DEFAULT_POLICY)) {
    const field = schema.properties?.spec?.properties?.[key];
    if (field && typeof value !== 'object') field.description += ` Default: ${value}.`;
  }
  return schema;
}

function specOnly(spec: z.ZodType, ofSpec: string, ofKind: string): OpenApiSchema {
  return openApi(z.object({ spec: spec.describe(ofSpec) }).describe(ofKind));
}

const OTHER_SCHEMAS = {
  DrainPause: specOnly(
    pauseSpec,
    'What is paused, when, and why.',
    'While it is in force no drain starts, no pod is evicted, and gated removals are refused.',
  ),
  AuditRecord: specOnly(
    auditSpec,
    'Who did what, why, and how it ended.',
    "One requester's attempt to remove an object, one override, a roll or its node, or a gap in the trail. Only draingate writes it.",
  ),
  LeavingSet: specOnly(
    leavingSetSpec,
    'The nodes.',
    'The nodes that a running `draingate delete` has yet to drain. They are tainted draingate.io/leaving:PreferNoSchedule. It goes when the command ends.',
  ),
  ReservationSet: specOnly(
    reservationSpec,
    'The nodes.',
    "draingate's own count of the removals that have begun, for the removal rules. Only draingate writes it.",
  ),
  Roll: openApi(
    z
      .object({
        spec: storedRollSpec.describe('The nodes, and what to do with each.'),
        status: rollStatus.optional().describe('The progress. Only the coordinator writes it.'),
      })
      .describe(
        'Drains each of its nodes, runs a Job or a local command for it, and puts it back in service. Deleting it ends its Jobs and commands, and undoes no drain.',
      ),
  ),
  MaintenancePlan: openApi(
    z
      .object({
        spec: planSpec.describe('Which nodes to roll, when, and how.'),
        status: planStatus.optional().describe('Whether it can work, and what it has done.'),
      })
      .describe('Makes Rolls, one at a time, as a CronJob makes Jobs. Deleting it aborts its Roll.'),
  ),
};

/** Deleting a CRD deletes its objects. Flux leaves this to Helm. */
const KEPT_AT_UNINSTALL = { 'helm.sh/resource-policy': 'keep', 'argocd.argoproj.io/sync-options': 'Delete=false' };

type Kind = 'Drain' | 'DrainPolicy' | keyof typeof OTHER_SCHEMAS;

export function schemasWith(backends: BackendFields): Record<Kind, OpenApiSchema> {
  return { Drain: drainSchema(backends), DrainPolicy: policySchema(backends), ...OTHER_SCHEMAS };
}

type Column = [name: string, type: string, jsonPath: string, priority?: number];

function definitionOf(kind: Kind, plural: string, openAPIV3Schema: OpenApiSchema, columns: Column[]): object {
  // `kubectl get draingate` would drown in records.
  const categories = kind === 'AuditRecord' ? undefined : ['draingate'];
  const age: Column = ['Age', 'date', '.metadata.creationTimestamp'];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${GROUP}`, annotations: kind === 'AuditRecord' ? KEPT_AT_UNINSTALL : undefined },
    spec: {
      group: GROUP,
      scope: 'Cluster',
      names: { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase(), categories },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          subresources: openAPIV3Schema.properties?.status && { status: {} },
          additionalPrinterColumns: [...columns, age].map(([name, type, jsonPath, priority]) => ({
            name,
            type,
            jsonPath,
            priority,
          })),
          schema: { openAPIV3Schema },
        },
      ],
    },
  };
}

export function customResourceDefinitions(backends: BackendFields): object[] {
  const schemas = schemasWith(backends);
  const definition = (kind: Kind, plural: string, columns: Column[]): object =>
    definitionOf(kind, plural, schemas[kind], columns);
  return [
    definition('Drain', 'drains', [
      ['Phase', 'string', '.status.phase'],
      ['Outcome', 'string', '.status.outcome'],
      ['Blocker', 'string', '.status.blockers[0].reason'],
      ['Message', 'string', '.status.message'],
      ['Origin', 'string', '.status.origin', 1],
      ['Attempt', 'integer', '.status.attempt', 1],
      ['Deadline', 'string', '.status.deadline', 1],
    ]),
    definition('DrainPolicy', 'drainpolicies', [
      ['Mode', 'string', '.spec.mode'],
      ['Windows valid', 'string', '.status.conditions[?(@.type=="WindowsValid")].status'],
      ['Namespaces labelled', 'string', '.status.conditions[?(@.type=="NamespacesLabelled")].status'],
    ]),
    definition('DrainPause', 'drainpauses', [
      ['From', 'string', '.spec.from'],
      ['Until', 'string', '.spec.until'],
      ['Reason', 'string', '.spec.reason'],
    ]),
    definition('AuditRecord', 'auditrecords', [
      ['Action', 'string', '.spec.action'],
      ['User', 'string', '.spec.user'],
      ['Kind', 'string', '.spec.object.kind'],
      ['Object', 'string', '.spec.object.name'],
      ['Verdict', 'string', '.spec.verdict'],
      ['Count', 'integer', '.spec.count'],
      ['Ending', 'string', '.spec.ending'],
      ['Given reason', 'string', '.spec.givenReason', 1],
      ['Message', 'string', '.spec.message', 1],
    ]),
    definition('LeavingSet', 'leavingsets', []),
    definition('ReservationSet', 'reservationsets', []),
    definition('Roll', 'rolls', [
      ['Phase', 'string', '.status.phase'],
      ['Done', 'string', '.status.progress'],
      ['Estimated end', 'string', '.status.estimatedEndTime'],
      ['Selector', 'string', '.spec.selector'],
      ['Message', 'string', '.status.message'],
      ['Runner', 'string', '.spec.runner.id', 1],
    ]),
    definition('MaintenancePlan', 'maintenanceplans', [
      ['Ready', 'string', '.status.conditions[?(@.type=="Ready")].status'],
      ['Suspend', 'boolean', '.spec.suspend'],
      ['Next', 'string', '.status.nextScheduleTime'],
      ['Roll', 'string', '.status.roll'],
      ['Message', 'string', '.status.conditions[?(@.type=="Ready")].message'],
    ]),
  ];
}
