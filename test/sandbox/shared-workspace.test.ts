import { expect, test } from 'vitest';
import { isPodman } from '../../core/sandbox/engine-info.ts';
import { packFiles } from '../../core/util/archive.ts';
import { hashBytes } from '../../core/util/hash.ts';
import { file, sh, useEngine } from './support.ts';

const rig = useEngine();

test("a shared workspace's folders can be renamed, and no other sandbox sees that", async () => {
  const archive = await packFiles([file('src/name', rig.runId)]);
  const blob = hashBytes(archive);
  const content = {
    length: archive.length,
    async *chunks() {
      yield archive;
    },
  };
  const image = await rig.engine.prepareImage({}, rig.readBlob);
  async function start() {
    const largeInputs = [{ use: 'workspace', blob, content }];
    const { signal } = new AbortController();
    const sandbox = await rig.engine.start({ runId: rig.runId, image, settings: {}, largeInputs, signal });
    await sandbox.putFolder('workspace', { archive: blob }, async () => content);
    return sandbox;
  }

  await using first = await start();
  // Podman cannot mount the overlay, so there each sandbox gets a copy.
  expect(first.mountsWorkspace).toBe(!isPodman(await rig.docker.info()));
  const renamed = await sh(
    first,
    `python3 -c 'import os; os.rename("src", "lib")' && echo ! >> lib/name && cat */name`,
  );
  expect(renamed).toMatchObject({ stdout: `${rig.runId}!\n`, stderr: '' });
  await using second = await start();
  expect((await sh(second, 'ls -A; cat src/name')).stdout).toBe(`src\n${rig.runId}`);
});
