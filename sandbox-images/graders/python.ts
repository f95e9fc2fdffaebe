import { spawn } from 'node:child_process';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { type Call, type Ending, PYTHON_FOLDER } from './protocol.ts';

export type CallPython = (call: Call, json: string) => Promise<Ending>;

/** Starts the Python process that forks once for each call. */
export async function startPython(): Promise<CallPython> {
  // A fixed hash seed keeps the order of sets, and so a grade, the same from run to run.
  const env = { ...process.env, PYTHONHASHSEED: '0', PYTHONUTF8: '1' };
  const child = spawn('python3', ['-B', resolve(PYTHON_FOLDER, 'host.py')], {
    env,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  child.on('exit', () => process.exit(1));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  await lines.next();
  return async (call, json) => {
    child.stdin.write(`${JSON.stringify(call)}\n${json}\n`);
    return JSON.parse((await lines.next()).value);
  };
}
