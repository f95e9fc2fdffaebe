import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { answers, choosePort } from '../../core/local/network.ts';
import { cachePath } from '../../core/machine/cache.ts';
import { ensureDebianProgram, isRootOnDebian } from '../../core/machine/debian.ts';
import { runProgram } from '../../core/machine/programs.ts';
import { packagePath } from '../../core/package-path.ts';
import { connectDocker } from '../../core/sandbox/connect.ts';
import { awaitProgress } from '../../core/sandbox/default-image/progress.ts';
import { hasImage } from '../../core/sandbox/default-image.ts';
import { shared } from '../services/support.ts';

/** The machine's disk is kept between runs, with the default image loaded. Delete the folder to make it again. */
const FOLDER = process.env.PASSK_TEST_VM ?? cachePath('engines-vm');
const GUEST_PORTS = { Docker: 2375, Podman: 2376 };

/** The machine has no network, and that one test downloads BusyBox. */
const OFFLINE_TESTS = '^(?!.*BusyBox)';

describe.runIf(isRootOnDebian() && process.arch === 'x64')('the sandbox tests in an emulated machine', () => {
  const ports = {};
  let machine;

  beforeAll(async () => {
    const qemu = await ensureDebianProgram('qemu-system-x86_64', 'qemu-system-x86');
    if (!existsSync(join(FOLDER, 'disk.img'))) {
      await ensureDebianProgram('mmdebstrap', 'mmdebstrap');
      await runProgram('sh', [packagePath('test/slow/engines/make-disk.sh'), FOLDER]);
    }
    for (const name of Object.keys(GUEST_PORTS)) ports[name] = await choosePort(undefined);
    const forwards = Object.entries(GUEST_PORTS).map(([name, port]) => `hostfwd=tcp:127.0.0.1:${ports[name]}-:${port}`);
    const options = {
      accel: 'tcg',
      cpu: 'Nehalem',
      smp: '1',
      m: '5G',
      display: 'none',
      action: 'reboot=shutdown',
      serial: 'stdio',
      kernel: 'vmlinuz',
      initrd: 'initrd.img',
      append: 'root=/dev/vda rw console=ttyS0 init=/sbin/start-engines net.ifnames=0 mitigations=off panic=-1',
      drive: 'file=disk.img,format=raw,if=virtio,cache=unsafe',
      device: 'virtio-rng-pci',
      nic: `user,model=virtio-net-pci,restrict=on,${forwards}`,
    };
    const args = Object.entries(options).flatMap(([name, value]) => [`-${name}`, value]);
    machine = spawn(qemu, args, {
      cwd: FOLDER,
      stdio: ['pipe', openSync(join(FOLDER, 'console.log'), 'w'), 'inherit'],
    });
  });

  afterAll(async () => {
    if (machine?.exitCode !== null) return;
    machine.stdin.write('\n');
    await once(machine, 'exit', { signal: AbortSignal.timeout(60_000) }).catch(() => machine.kill());
  });

  test.each(Object.keys(GUEST_PORTS))('on %s with cgroup v2', { timeout: 3_600_000 }, async (name) => {
    await expect
      .poll(() => answers({ port: ports[name], path: '/_ping' }), { timeout: 600_000, interval: 2000 })
      .toBe(true);
    const DOCKER_HOST = `tcp://127.0.0.1:${ports[name]}`;
    const docker = await connectDocker(DOCKER_HOST);
    const { ServerVersion, CgroupVersion } = await docker.info();
    expect(CgroupVersion).toBe('2');
    if (!(await hasImage(docker, shared.default_image))) {
      const archive = await (await connectDocker(shared.docker_host)).getImage(shared.default_image).get();
      await awaitProgress(await docker.loadImage(archive, { quiet: true }));
    }

    console.log(`${name} ${ServerVersion}`);
    const pattern = process.env.PASSK_TEST_VM_PATTERN ?? OFFLINE_TESTS;
    const args = ['vitest', 'run', '--config=test/slow/engines/vitest.config.ts', '--hideSkippedTests', '-t', pattern];
    const env = { ...process.env, DOCKER_HOST };
    const tests = spawn('npx', args, { cwd: packagePath('.'), env, stdio: 'inherit' });
    expect((await once(tests, 'exit'))[0]).toBe(0);
  });
});
