import { spawnSync } from 'node:child_process';
import { EXIT } from '../cli/exit-status.ts';
import { packagePath } from '../core/package-path.ts';

const NEXT_STEPS = `
The models of this demo are scripted, so it needed no key. Next, try:

  npx passk results latest          one line for each trial
  npx passk trace latest TASK       what the agent did in one of them
  npx passk view latest             the run in a web page
  npx passk init my-suite           a suite of your own
  npx passk down                    stop the local services`;

const command = [packagePath('dist/passk.js'), 'run', 'examples/support'];
const { status } = spawnSync(process.execPath, command, { cwd: packagePath('.'), stdio: 'inherit' });
if (status === EXIT.ok) console.log(NEXT_STEPS);
process.exitCode = status ?? EXIT.incomplete;
