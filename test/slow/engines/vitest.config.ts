import { defineConfig } from 'vitest/config';
import { packagePath } from '../../../core/package-path.ts';
import slow from '../vitest.config.ts';

/** The sandbox tests, one file at a time and with the slow tier's time limits, for an emulated engine. */
export default defineConfig({
  root: packagePath('.'),
  test: { ...slow.test, include: ['test/sandbox/*.test.ts'], maxWorkers: 1, reporters: ['verbose'] },
});
