import { expect, test, vi } from 'vitest';
import { sh, useEngine } from './support.ts';

const rig = useEngine();

test('an image with nothing but BusyBox serves, whatever its configuration', async () => {
  const dockerfile = await rig.dockerfile(`
    FROM ${rig.defaultImage} AS debian
    RUN apt-get update && apt-get download busybox-static && dpkg -x busybox-static*.deb /b \\
     && mkdir -p /out/bin && cp $(find /b -name busybox -type f -perm -100) /out/bin && chroot /out /bin/busybox --install -s /bin
    FROM scratch
    COPY --from=debian /out /
    RUN mkdir /data && echo baked >/data/file
    ENV NODE_OPTIONS=--require=/missing LD_PRELOAD=/missing.so GREETING="a=b c"
    USER 4321
    WORKDIR /data
    VOLUME /data
    HEALTHCHECK --interval=1s CMD false
    ENTRYPOINT ["/bin/false"]`);
  await using sandbox = await rig.start({ dockerfile });
  const { stdout, stderr } = await sh(
    sandbox,
    'id -u; echo "$GREETING $NODE_OPTIONS" >>file; cat file; touch ~/a /tmp/b; hostname -i',
  );
  expect({ stdout, stderr }).toEqual({ stdout: '4321\nbaked\na=b c --require=/missing\n127.0.0.1\n', stderr: '' });
  expect((await sh(sandbox, 'mkdir -p /usr/local/bin')).stderr).toContain('Permission denied');
  expect((await sh(sandbox, { node: 'console.log(6 * 7)' })).stdout).toBe('42\n');
});

test("a repository baked into an image is the agent's, and its disk is watched", async () => {
  const dockerfile = await rig.dockerfile(`
    FROM ${rig.defaultImage}
    WORKDIR /root/repo
    RUN git init -q && echo one >file && git add file && git -c user.name=a -c user.email=a@example.com commit -qm one`);
  await using sandbox = await rig.start({ dockerfile, disk_mb: 256 });
  await sandbox.markWorkspace();
  expect((await sh(sandbox, 'pwd; echo two >>file; mkdir /logs && git status --short')).stdout).toBe(
    '/root/repo\n M file\n',
  );
  expect(await sandbox.changedFiles()).toMatchObject([{ path: 'file', change: 'modified' }]);
  await expect(sh(sandbox, 'for n in 1 2 3; do fallocate -l 100M big$n; done')).rejects.toMatchObject({
    reason: 'crashed',
    message: expect.stringContaining('disk is full'),
  });
  for (const [user, words] of [
    ['64002', 'cannot run as "64002"'],
    ['nobody-here', 'has no user'],
  ]) {
    await expect(rig.start({ dockerfile, user })).rejects.toThrow(words);
  }
});

test("install runs once, as root, and leaves neither the caller's settings nor a changed configuration", async () => {
  vi.stubEnv('FTP_PROXY', 'http://proxy.invalid');
  const dockerfile = await rig.dockerfile(`FROM ${rig.defaultImage}\nUSER agent\nENTRYPOINT ["env"]\nCMD ["true"]`);
  const install = {
    command:
      'echo "$(id -u) $(printf %s $FTP_PROXY | wc -c) $(cat given)" >made; mkdir -m 700 ~/.tool; echo set >~/.tool/config',
    files: { text: { given: 'file' } },
  };
  await using sandbox = await rig.start({ dockerfile }, { install });
  const shown = await sh(
    sandbox,
    `cat ${sandbox.paths.agent}/made ~/.tool/config; env | grep -i 'proxy\\|cert'; ls /passk-install`,
  );
  expect(shown.stdout).toBe('0 20 file\nset\n');
  const image = await rig.engine.prepareImage({ dockerfile, install }, rig.readBlob);
  const { Config } = await rig.docker.getImage(image).inspect();
  expect(Config).toMatchObject({ User: 'agent', Entrypoint: ['env'], Cmd: ['true'] });
  expect(JSON.stringify([Config, await rig.docker.getImage(image).history()])).not.toContain('proxy.invalid');
  vi.unstubAllEnvs();
});

test('an image that cannot serve is bad input, with the end of its log', async () => {
  const cases = [
    [{ dockerfile: await rig.dockerfile(`FROM ${rig.defaultImage}\nRUN echo step-$((6*7)); false`) }, 'step-42'],
    [{ install: { command: 'echo step-$((6*7)) >&2; exit 9' } }, 'exited with 9:\nstep-42'],
    [{ dockerfile: await rig.dockerfile('FROM scratch\nCOPY Dockerfile /') }, 'neither bash nor /bin/sh'],
    [{ image: 'no such/image' }, 'no image name'],
  ];
  for (const [spec, words] of cases) {
    const error = { name: 'UsageError', message: expect.stringContaining(words) };
    await expect(rig.engine.prepareImage(spec, rig.readBlob)).rejects.toMatchObject(error);
  }
});
