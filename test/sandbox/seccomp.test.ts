import { expect, test } from 'vitest';
import { isPodman } from '../../core/sandbox/engine-info.ts';
import { nativeSeccompProfile } from '../../core/sandbox/seccomp.ts';
import { sh, useEngine } from './support.ts';

const rig = useEngine();

const PROGRAM = `
import asyncio, ctypes, errno, multiprocessing, socket, sqlite3, subprocess, threading
libc = ctypes.CDLL(None, use_errno=True)
def outcome(result): return errno.errorcode[ctypes.get_errno()] if result < 0 else "ok"

thread = threading.Thread(target=lambda: asyncio.run(asyncio.sleep(0.01)))
thread.start(), thread.join()
sqlite3.connect("data.db").execute("create table t (n)")
with socket.create_server(("localhost", 0)) as server: socket.create_connection(server.getsockname())
subprocess.run("git init -q . && git add . && npm --version && tar cf /tmp/t . && ps", shell=True, check=True, capture_output=True)
with multiprocessing.Pool(2) as pool: print(pool.map(abs, [-1, -2]))
print(outcome(libc.socket(socket.AF_KEY, socket.SOCK_STREAM, 0)), outcome(libc.unshare(0)))
`;

test('ordinary programs run in the default image, and calls off the list are refused', async () => {
  await using sandbox = await rig.start();
  const ran = await sh(sandbox, 'python3 -', { stdin: PROGRAM });
  // Podman keeps its own profile, which allows `unshare`.
  const unshare = isPodman(await rig.docker.info()) ? 'ok' : 'EPERM';
  expect(ran).toMatchObject({ stderr: '', stdout: `[1, 2]\nEPERM ${unshare}\n` });
});

test("an engine's own choice of profile stands, as does that of an engine that passk does not know", () => {
  const stock = { Architecture: 'aarch64', SecurityOptions: ['name=apparmor', 'name=seccomp,profile=builtin'] };
  expect(JSON.parse(nativeSeccompProfile(stock))).toMatchObject({
    defaultAction: 'SCMP_ACT_ERRNO',
    architectures: ['SCMP_ARCH_AARCH64'],
  });
  const others = [
    { SecurityOptions: ['name=seccomp,profile=/etc/docker/strict.json'] },
    { SecurityOptions: null },
    { Architecture: 's390x' },
    { BuildahVersion: '1.39.0' },
  ];
  for (const other of others) expect(nativeSeccompProfile({ ...stock, ...other })).toBeUndefined();
});
