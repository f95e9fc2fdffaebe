import { expect, test } from 'vitest';
import { layerViolation } from '../../deploy/lint/layers.ts';

test.each([
  ['core/trial/referee.ts', '../models/types.ts', undefined],
  ['core/store/objects.ts', 'minio', undefined],
  ['test/fast/layers.test.ts', 'minio', undefined],
  ['core/models/types.ts', '../trial/referee.ts', 'core/trial/referee.ts is not in a lower layer'],
  ['core/models/types.ts', '../../test/support/cli.ts', 'test/support/cli.ts is not in a lower layer'],
  ['core/trial/referee.ts', 'dockerode', 'dockerode may be used only in core/sandbox'],
  ['core/unlisted/file.ts', 'zod', 'its folder is in no layer'],
])('%s importing %s', (file, specifier, violation) => {
  expect(layerViolation(file, specifier)).toBe(violation);
});
