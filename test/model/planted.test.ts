import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { plant } from './plant.js';
import { PLANTED_FAULTS } from './planted-faults.js';
import { loadProduct } from './product.js';
import { reportOf, runSchedule } from './schedule.js';

const MAX_SCHEDULES = 100;
const correct = await loadProduct();

for (const fault of PLANTED_FAULTS) {
  test(`the model notices when ${fault.name}`, async () => {
    const directory = mkdtempSync(join(tmpdir(), 'draingate-planted-'));
    onTestFinished(() => rmSync(directory, { recursive: true }));
    const faulty = await plant(fault, directory);
    const { firstSeed = 1 } = fault;
    for (let seed = firstSeed; seed < firstSeed + MAX_SCHEDULES; seed++) {
      const world = await runSchedule(faulty, seed, fault.focus);
      if (!world.violation) continue;
      expect(world.violation.message, reportOf(world)).toMatch(fault.shows);
      // The same schedule passes without the fault, so the fault is what was noticed.
      expect(reportOf(await runSchedule(correct, seed, fault.focus))).toBeUndefined();
      return;
    }
    expect.fail(`${MAX_SCHEDULES} schedules passed`);
  });
}
