// `npm run bench [name…]`. Each benchmark gets a sandbox of its own, and compares figures from that one run only.
import type { Sandbox } from '../sandbox/index.js';
import { counting } from './counting.js';
import { denials } from './denials.js';
import { budget, free, surge } from './drains.js';
import { empty } from './empty.js';
import type { Figure } from './figures.js';
import { machines } from './machines.js';
import { plan } from './plan.js';
import { pool } from './pool.js';
import { queue } from './queue.js';
import { audit, records, rules } from './records.js';
import { roll, rollFleet, rollShapes } from './rolls.js';
import { room } from './room.js';
import { concurrency, memory } from './scale.js';
import { shards } from './shards.js';
import { slots } from './slots.js';
import { victims } from './victims.js';
import { volumes } from './volumes.js';
import { withSandbox } from './with-sandbox.js';

const onSandbox = (name: string, measure: (sandbox: Sandbox) => Promise<Figure[]>) => () =>
  withSandbox(name, { audit: true, policy: { maxUnavailable: '100%' } }, measure);

const benchmarks: Record<string, () => Promise<Figure[]>> = {
  free: onSandbox('free', free),
  budget: onSandbox('budget', budget),
  surge: onSandbox('surge', surge),
  denials: onSandbox('denials', denials),
  machines: onSandbox('machines', machines),
  shards,
  slots,
  concurrency: onSandbox('concurrency', concurrency),
  memory: onSandbox('memory', memory),
  queue,
  pool,
  empty: onSandbox('empty', empty),
  victims,
  room,
  plan,
  volumes,
  counting,
  rules: onSandbox('rules', rules),
  records: onSandbox('records', records),
  roll: onSandbox('roll', roll),
  'roll-shapes': onSandbox('roll-shapes', rollShapes),
  'roll-fleet': rollFleet,
  audit,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks);
const unknown = names.find((name) => !Object.hasOwn(benchmarks, name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${Object.keys(benchmarks).join(', ')}`);
  process.exit(2);
}

console.log('| Work | Measured | Result | Target | Met |\n|---|---|---|---|---|');
for (const name of names) {
  console.error(`Running ${name}…`);
  for (const { work, measured, ratio, target, met } of await benchmarks[name]()) {
    const result = Number.isNaN(ratio) ? '' : ratio.toFixed(ratio > 0 && ratio < 0.1 ? 3 : 2);
    const verdict = met === undefined ? '' : met ? 'yes' : 'no';
    console.log(`| ${work} | ${measured} | ${result} | ${target} | ${verdict} |`);
  }
}
