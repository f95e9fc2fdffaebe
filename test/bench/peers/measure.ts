import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { timed } from '../support.ts';

// Memory here is anonymous memory, by the kernel's count. It leaves out cached files, which processes share.

const SAMPLE_MS = 100;

/** Undefined where the process or thread has just ended. */
function ifRunning(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function megabytesIn(file, field) {
  const text = ifRunning(() => readFileSync(file, 'utf8')) ?? '';
  return Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(text)?.[1] ?? 0) / 1024;
}

function familyOf(pid) {
  const threads = ifRunning(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  const childrenOf = (thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8').match(/\d+/g);
  return [pid, ...threads.flatMap((thread) => ifRunning(() => childrenOf(thread)) ?? []).flatMap(familyOf)];
}

const megabytesOf = (pids) => pids.reduce((sum, pid) => sum + megabytesIn(`/proc/${pid}/status`, 'RssAnon'), 0);

/**
 * Times a command to its end. `ownMb` is the peak of its processes, and `totalMb` adds what the engine and the
 * sandboxes took meanwhile. Both include `services`, the ids of standing processes that the tool needs.
 */
export async function measure([program, ...args], { cwd, env, services = [] }) {
  const machineMb = () => megabytesIn('/proc/meminfo', 'AnonPages');
  const othersMb = machineMb() - megabytesOf(services);
  const peaks = { ownMb: 0, totalMb: 0 };
  const output = { stdout: '', stderr: '' };
  const { value, ...timing } = await timed(async () => {
    const child = spawn(program, args.map(String), { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] });
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    const sampler = setInterval(() => {
      peaks.ownMb = Math.max(peaks.ownMb, megabytesOf([...familyOf(child.pid), ...services]));
      peaks.totalMb = Math.max(peaks.totalMb, machineMb() - othersMb);
    }, SAMPLE_MS);
    return once(child, 'close').finally(() => clearInterval(sampler));
  });
  const [status] = value;
  if (status !== 0) throw new Error(`It exited with status ${status}: ${(output.stdout + output.stderr).slice(-2000)}`);
  return { ...timing, ...peaks, servicesMb: megabytesOf(services), stdout: output.stdout };
}
