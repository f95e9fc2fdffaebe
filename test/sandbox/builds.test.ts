import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { buildImage } from '../../core/sandbox/build-image.ts';
import { packFiles } from '../../core/util/archive.ts';
import { hashBytes } from '../../core/util/hash.ts';
import { hasPrivateEngine } from '../services/support.ts';
import { uniqueName } from '../support/cli.ts';
import { file, sh, useEngine } from './support.ts';

const rig = useEngine();

test('BuildKit syntax is honoured, and proxy settings reach the build but not the image', async () => {
  vi.stubEnv('FTP_PROXY', 'http://proxy.invalid');
  onTestFinished(() => vi.unstubAllEnvs());
  const dockerfile = await rig.dockerfile(
    `FROM ${rig.defaultImage}\nCOPY --chmod=604 Dockerfile /copied\nRUN echo $FTP_PROXY >/proxy`,
  );
  await using sandbox = await rig.start({ dockerfile });
  const shown = await sh(sandbox, 'stat -c %a /copied; cat /proxy; echo "[$FTP_PROXY]"');
  expect(shown.stdout).toBe('604\nhttp://proxy.invalid\n[]\n');
});

test('a here-document keeps its body, or the build is refused where the engine is too old', async () => {
  const dockerfile = await rig.dockerfile(`FROM ${rig.defaultImage}\nRUN cat >/made <<EOF\nthe body\nEOF\n`);
  const { ServerVersion, BuildahVersion } = await rig.docker.info();
  if (!BuildahVersion && Number.parseInt(ServerVersion, 10) < 23) {
    return expect(rig.start({ dockerfile })).rejects.toThrow('# syntax=docker/dockerfile:1');
  }
  await using sandbox = await rig.start({ dockerfile });
  expect((await sh(sandbox, 'cat /made')).stdout).toBe('the body\n');
});

test('an image is built for the platform that is asked for, and a foreign one cannot be the runtime', async () => {
  const { Architecture: native } = await rig.docker.getImage(rig.defaultImage).inspect();
  const foreign = native === 'amd64' ? 'arm64' : 'amd64';
  const [tag, platform] = [uniqueName('foreign'), `linux/${foreign}`];
  const context = await packFiles([file('Dockerfile', 'FROM scratch\nCOPY Dockerfile /')]);
  await buildImage(rig.docker, { context, dockerfile: 'Dockerfile', tag, platform });
  onTestFinished(() => rig.docker.getImage(tag).remove({ force: true }));
  const { Id, Architecture } = await rig.docker.getImage(tag).inspect();
  expect(Architecture).toBe(foreign);

  await rig.engine.obtainImage(Id, { image: 'another' });
  await expect(rig.engine.obtainImage(Id, { image: Id })).rejects.toThrow(`built on an ${foreign} engine`);
  await expect(rig.engine.prepareImage({ platform })).rejects.toThrow("the default image has the engine's own");
  expect(await rig.engine.prepareImage({ platform: `linux/${native}` })).toBe(await rig.engine.runtimeImage());
});

/** A registry with one image, which asks for an anonymous token first, as Docker Hub does. */
async function serveRegistry(architecture) {
  const blobs = new Map();
  const describe = (type, data) => {
    const digest = `sha256:${hashBytes(data)}`;
    blobs.set(digest, data);
    return { mediaType: `application/vnd.docker.${type}`, digest, size: Buffer.byteLength(data) };
  };
  const layer = await packFiles([file('pulled', uniqueName('content'))]);
  const config = {
    architecture,
    os: 'linux',
    config: {},
    rootfs: { type: 'layers', diff_ids: [`sha256:${hashBytes(layer)}`] },
  };
  const manifest = {
    schemaVersion: 2,
    mediaType: 'application/vnd.docker.distribution.manifest.v2+json',
    config: describe('container.image.v1+json', JSON.stringify(config)),
    layers: [describe('image.rootfs.diff.tar.gzip', gzipSync(layer))],
  };
  const { digest } = describe('distribution.manifest.v2+json', JSON.stringify(manifest));
  const server = createServer(({ url, headers }, response) => {
    if (url.startsWith('/token')) return response.end('{"token":"anonymous"}');
    if (headers.authorization !== 'Bearer anonymous') {
      return response
        .writeHead(401, { 'www-authenticate': `Bearer realm="http://${headers.host}/token",service="test"` })
        .end();
    }
    const name = url.includes('/manifests/') ? digest : url.split('/').at(-1);
    const data = blobs.get(name) ?? '{}';
    const length = Buffer.byteLength(data);
    response
      .writeHead(200, { 'content-type': manifest.mediaType, 'content-length': length, 'docker-content-digest': name })
      .end(data);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}/base:1`;
}

test.runIf(hasPrivateEngine)('a build pulls its base image from a registry', async () => {
  const base = await serveRegistry((await rig.docker.getImage(rig.defaultImage).inspect()).Architecture);
  const dockerfile = await rig.dockerfile(`FROM ${base} AS base\nFROM ${rig.defaultImage}\nCOPY --from=base /pulled /`);
  await using sandbox = await rig.start({ dockerfile });
  expect((await sh(sandbox, 'cat /pulled')).stdout).toMatch(/^content-/);
});
