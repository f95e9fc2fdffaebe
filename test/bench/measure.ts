import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { timed } from './support.ts';

// Memory here is anonymous memory, by the kernel's count. It leaves out cached files, which processes share. Linux only.

const SAMPLE_MS = 200;
const PF_FORKNOEXEC = 0x40;

/** Empty where the process has just ended. */
function read(file) {
  try {
    return readFileSync(file, 'latin1');
  } catch {
    return '';
  }
}

function megabytesIn(file, ...fields) {
  const text = read(file);
  return (
    fields.reduce((sum, field) => sum + Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(text)?.[1] ?? 0), 0) / 1024
  );
}

function statOf(pid) {
  const text = read(`/proc/${pid}/stat`);
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
  return { parent: Number(fields[1]), flags: Number(fields[6]) };
}

/** Gives a function that lists a process and its descendants. It asks once for each parent, since sampling costs CPU. */
function watchFamily(root) {
  const known = new Map([[root, true]]);
  const belongs = (pid) => {
    if (!known.has(pid)) known.set(pid, pid > 1 && belongs(statOf(pid).parent));
    return known.get(pid);
  };
  return () => {
    const running = new Set(readdirSync('/proc').map(Number).filter(Boolean));
    for (const pid of known.keys()) if (!running.has(pid)) known.delete(pid);
    // Until a child has started its program, the kernel reports its parent's memory for it too.
    return [...running].filter((pid) => belongs(pid) && !(statOf(pid).flags & PF_FORKNOEXEC));
  };
}

const megabytesOf = (pids) => pids.reduce((sum, pid) => sum + megabytesIn(`/proc/${pid}/status`, 'RssAnon'), 0);

/**
 * Times a command to its end. `ownMb` is the peak of its processes, and `totalMb` adds what the engine and the
 * sandboxes took meanwhile. Both include `services`, the ids of standing processes that the tool needs.
 */
export async function measure([program, ...args], { cwd, env, services = [] }) {
  const machineMb = () => megabytesIn('/proc/meminfo', 'AnonPages', 'Shmem');
  const othersMb = () => machineMb() - megabytesOf(services);
  const beforeMb = othersMb();
  const peaks = { ownMb: 0, machineMb: 0 };
  const output = { stdout: '', stderr: '' };
  const { value, ...timing } = await timed(async () => {
    const child = spawn(program, args.map(String), { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] });
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    const family = watchFamily(child.pid);
    const sampler = setInterval(() => {
      peaks.ownMb = Math.max(peaks.ownMb, megabytesOf([...family(), ...services]));
      peaks.machineMb = Math.max(peaks.machineMb, machineMb());
    }, SAMPLE_MS);
    return once(child, 'close').finally(() => clearInterval(sampler));
  });
  const [status] = value;
  if (status !== 0) throw new Error(`It exited with status ${status}: ${(output.stdout + output.stderr).slice(-2000)}`);
  // What earlier work was still giving back at the start must not be taken off this command's share.
  const totalMb = Math.max(peaks.ownMb, peaks.machineMb - Math.min(beforeMb, othersMb()));
  return {
    ...timing,
    ownMb: peaks.ownMb,
    totalMb,
    servicesMb: services.map((pid) => megabytesOf([pid])),
    stdout: output.stdout,
  };
}
