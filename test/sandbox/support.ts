import { createHash } from 'node:crypto';
import { afterAll, beforeAll } from 'vitest';
import { connectDocker } from '../../core/sandbox/connect.ts';
import { createEngine } from '../../core/sandbox/engine.ts';
import { packFiles } from '../../core/util/archive.ts';
import { createCli, uniqueName } from '../support/cli.ts';

export function file(path, text) {
  return { type: 'file', path, data: Buffer.from(text), executable: false };
}

/** Runs a command, and gives its result with the output as text. */
export async function sh(sandbox, command, options = {}) {
  const result = await sandbox.exec({ command, maxOutputBytes: 10_000, ...options });
  return { ...result, stdout: result.stdout.toString(), stderr: result.stderr.toString() };
}

/** An engine on the tests' Docker for one test file. Its fields are set before the first test. */
export function useEngine() {
  const blobs = new Map();
  const rig = {
    runId: uniqueName('sandbox'),
    readBlob: async (hash) => blobs.get(hash),
    async dockerfile(text) {
      const archive = await packFiles([file('Dockerfile', text)]);
      const context = createHash('sha256').update(archive).digest('hex');
      blobs.set(context, archive);
      return { context, path: 'Dockerfile' };
    },
    async start(settings = {}, { install, signal = new AbortController().signal } = {}) {
      const spec = { image: settings.image, dockerfile: settings.dockerfile, install };
      const image = await rig.engine.prepareImage(spec, rig.readBlob);
      return rig.engine.start({ runId: rig.runId, image, settings, signal });
    },
    containers: (runId = rig.runId) =>
      rig.docker.listContainers({ all: true, filters: { label: [`passk.run=${runId}`] } }),
  };
  beforeAll(async () => {
    const services = await createCli().json(['up']);
    rig.dockerHost = services.docker_host;
    rig.defaultImage = services.default_image;
    rig.docker = await connectDocker(rig.dockerHost);
    rig.engine = await createEngine({ dockerHost: rig.dockerHost });
  });
  afterAll(() => rig.engine.close());
  return rig;
}
