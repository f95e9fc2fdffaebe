import { expect, test } from 'vitest';
import { file, sh, useEngine } from './support.ts';

const rig = useEngine();
const ROOT = { user: 'root' };
const TOOLS = Buffer.from(`module.exports = { default: { peek: { run: (_args, { state }) => state.secret } } };`);
const PASSKS_OWN = "1 $(pgrep -f 'start[.]cjs (supervisor|tool-host)')";

test("root writes anywhere and switches users, but cannot reach passk's own processes", async () => {
  await using sandbox = await rig.start(ROOT);
  await sandbox.loadTools(TOOLS, { secret: 'blob' }, async () => Buffer.from('"plum"'));
  const able = await sh(
    sandbox,
    'id -u; echo $HOME; touch /etc/made /usr/bin/made /home/agent/made && chown agent /etc/made && su agent -c "id -u"',
  );
  expect(able).toMatchObject({ exitCode: 0, stdout: '0\n/root\n1000\n' });

  const reach = await sh(
    sandbox,
    `for pid in $(printf '%s\\n' ${PASSKS_OWN} | sort -u); do
      echo tried
      [ $pid != 1 ] && kill -0 $pid && echo "signalled $pid"
      for path in fd/0 fd/1 mem environ; do (exec < /proc/$pid/$path) && echo "opened $pid/$path"; done
    done
    for uid in 64000 64001 64002; do
      for call in "setuid($uid)" "seteuid($uid)" "setreuid($uid, -1)" "setresuid(-1, -1, $uid)"; do
        python3 -c "import os; os.$call" && echo "became $uid"
      done
    done
    unshare --user true && echo unshared`,
  );
  expect(reach.stdout).toBe('tried\n'.repeat(3));

  await sh(sandbox, 'kill -TERM 1; kill -STOP 1; kill -9 1; kill -9 -1');
  await sh(sandbox, 'sleep 600 & setsid su agent -c "sleep 600" & sleep 0.2');
  await sandbox.killAgent();
  expect((await sh(sandbox, 'pgrep -x sleep')).stdout).toBe('');
  expect(await sandbox.toolState({ secret: 'plum' })).toEqual({ secret: 'plum' });
});

test("a library that root lists in ld.so.preload is not loaded into passk's own programs", async () => {
  await using sandbox = await rig.start(ROOT);
  await sh(sandbox, 'echo /missing.so > /etc/ld.so.preload');
  expect((await sh(sandbox, 'true')).stderr).toContain('missing.so');
  expect(await sh(sandbox, { node: '' })).toMatchObject({ exitCode: 0, stderr: '' });
});

test("root's live processes cannot read the hidden files of a verifier beside them", async () => {
  const image = await rig.engine.prepareImage({}, rig.readBlob);
  const { signal } = new AbortController();
  await using sandbox = await rig.engine.start({
    runId: rig.runId,
    image,
    settings: ROOT,
    hidesFromAgent: true,
    signal,
  });
  expect((await sh(sandbox, 'touch /etc/made /made')).exitCode).toBe(0);
  const { hidden } = sandbox.paths;
  await sh(
    sandbox,
    `chmod 777 / ${hidden}; chown 0 ${hidden}; mv ${hidden} /moved; mv /passk /moved; mkdir -p ${hidden}`,
  );
  await sandbox.putFiles('hidden', [file('test.sh', 'plum')]);
  expect((await sh(sandbox, `cat ${hidden}/test.sh`)).stdout).toBe('');
  expect((await sh(sandbox, `cat ${hidden}/test.sh`, { as: 'verifier' })).stdout).toBe('plum');
});

test.each([
  ['removes what the supervisor works with', 'rm -r /passk', /damaged its sandbox/],
  ['changes the saved copy of a test', 'echo pass | tee test_a.py /passk/originals/*', /copy of test_a.py was changed/],
])('a root agent that %s has failed, and gets no other try', async (_what, command, message) => {
  await using sandbox = await rig.start(ROOT);
  await sandbox.putFiles('workspace', [file('test_a.py', 'assert False')]);
  await sandbox.protectTests();
  await sh(sandbox, command);
  const guard = { command: 'python3 test_a.py', prompt: '', hiddenFiles: [], editable: [] };
  await expect(sh(sandbox, guard.command, { guard })).rejects.toMatchObject({ reason: 'crashed', message });
});

test("root gets the image's start-up files, and its ENTRYPOINT with image_startup", async () => {
  const dockerfile = await rig.dockerfile(`FROM passk-default
    ENV PATH=/from/image:$PATH
    RUN printf '%s\\n' '[ -z "$PS1" ] && return' 'echo welcome' 'export PROJECT_ENV=on' > /root/.bashrc
    ENTRYPOINT ["sh", "-c", "sleep 0.2; echo ran > /entered; exec \\"$@\\"", "-"]`);
  const look = 'echo $PROJECT_ENV $(echo $PATH | cut -d: -f1) $(cat /entered)';
  const seen = [];
  for (const image_startup of [undefined, true, false]) {
    await using sandbox = await rig.start({ ...ROOT, dockerfile, image_startup });
    seen.push((await sh(sandbox, look)).stdout.trim());
  }
  expect(seen).toEqual(['on /from/image', 'on /from/image ran', '/from/image']);
});
