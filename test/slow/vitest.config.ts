import { defineConfig } from 'vitest/config';

/** Checks that take minutes: they need a network, several Docker engines, or a few GB of disk. */
export default defineConfig({
  test: {
    maxWorkers: 2,
    include: ['test/slow/*.slow.ts'],
    globalSetup: ['test/support/global-setup.ts'],
    testTimeout: 900_000,
    hookTimeout: 900_000,
  },
});
