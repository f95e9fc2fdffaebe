import { expect, test } from 'vitest';
import { unsupportedByPodman } from '../../../core/sandbox/build-image.ts';
import { explainFailedStart, requireNativeRuntime } from '../../../core/sandbox/engine-info.ts';
import { Images } from '../../../core/sandbox/images.ts';
import { sandboxSettingsSchema } from '../../../core/schemas/task.ts';
import { imageKey, imageSpecOf } from '../../../core/trial/needs.ts';

const docker = { ServerVersion: '28.1.1', Architecture: 'x86_64', DockerRootDir: '/var/lib/docker' };

test("a refused exec is blamed on the snap only where the engine is the snap's", () => {
  const error = new Error('exec /sbin/docker-init: operation not permitted');
  const snap = { ...docker, DockerRootDir: '/var/snap/docker/common/var-lib-docker' };
  expect(explainFailedStart(error, snap)).toMatchObject({
    remedy: 'stop_run',
    message: expect.stringMatching(/snap.*no-new-privileges/),
  });
  expect(explainFailedStart(error, docker)).toBe(error);
  expect(explainFailedStart(new Error('no space left'), snap).message).toBe('no space left');
});

test("a runtime is accepted under either name of the engine's architecture, and refused on another", () => {
  for (const Architecture of ['aarch64', 'arm64']) {
    const engine = { ...docker, Architecture };
    expect(() => requireNativeRuntime({ Architecture: 'arm64' }, engine)).not.toThrow();
    expect(() => requireNativeRuntime({ Architecture: 'amd64' }, engine)).toThrow(/amd64 engine.*is arm64/);
  }
});

test.each([
  ['FROM a\nRUN cat >f <<EOF\nx\nEOF', '1.28.2', /Here-documents/],
  ['FROM a\r\nrun true && \\\r\n cat >f <<-"end"\r\nend', '1.28.2', /Here-documents/],
  ['FROM a\nRUN cat >f <<EOF\nx\nEOF', '1.39.3', /^$/],
  ['FROM a\nRUN cat <<<word', '1.28.2', /^$/],
  ['# syntax=docker/dockerfile:1.7\nFROM a', '1.39.3', /^$/],
  ['\uFEFF# escape=`\r\n# Syntax = example/frontend\r\nFROM a', '1.39.3', /ignores "# syntax=example\/frontend"/],
])('Podman on %j with Buildah %s', (dockerfile, version, refusal) => {
  expect(unsupportedByPodman(dockerfile, version) ?? '').toMatch(refusal);
});

test('a platform gives a task its own image, and leaving it out keeps the key of stored runs', () => {
  const keyOf = (sandbox) => imageKey(imageSpecOf({ sandbox: sandboxSettingsSchema.parse(sandbox) }, {}));
  expect(keyOf({ image: 'a' })).toBe(imageKey({ image: 'a' }));
  expect(keyOf({ image: 'a', platform: 'linux/arm64/v8' })).not.toBe(keyOf({ image: 'a' }));
  expect(() => keyOf({ platform: 'amd64' })).toThrow('such as linux/amd64');
});

test('two workers that find one image stale end up with the same new one', async () => {
  let made = 0;
  const docker = { getImage: () => ({ inspect: async () => ({ Id: `image-${made}` }) }) };
  const remake = () => new Images(docker).remade({ Id: 'image-0' }, 'repo', 'content', async () => void made++);
  expect([await remake(), await remake()]).toEqual([{ Id: 'image-1' }, { Id: 'image-1' }]);
});
