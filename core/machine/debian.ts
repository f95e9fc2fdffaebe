import { existsSync, readFileSync } from 'node:fs';
import { withCacheLock } from './cache.ts';
import { announce, findProgram, plainEnvironment, runProgram } from './programs.ts';

/** The code name of this machine's Debian release, such as `bookworm`. Nothing on any other system. */
export function debianRelease(): string | undefined {
  const system = existsSync('/etc/os-release') ? readFileSync('/etc/os-release', 'utf8') : '';
  return /^ID=debian$/m.test(system) ? /^VERSION_CODENAME=(\w+)$/m.exec(system)?.[1] : undefined;
}

export function isRootOnDebian(): boolean {
  return process.getuid?.() === 0 && debianRelease() !== undefined;
}

/** Gives a program's path, after installing its Debian package if it is missing. Needs root on Debian for that. */
export async function ensureDebianProgram(name: string, debianPackage: string): Promise<string> {
  // The lock comes first: a program is on PATH before the install that brings it has ended.
  return withCacheLock('apt', async () => {
    if (!findProgram(name)) await install(debianPackage);
    const program = findProgram(name);
    if (!program)
      throw new Error(`Debian's ${debianPackage} is installed, but ${name} is not on PATH. Add its folder.`);
    return program;
  });
}

async function install(debianPackage: string): Promise<void> {
  announce(`Installing ${debianPackage} from Debian`);
  const env = { ...plainEnvironment(), DEBIAN_FRONTEND: 'noninteractive' };
  // One broken third-party source fails the update. Whether that matters shows in the install.
  await runProgram('apt-get', ['update'], env).catch(() => undefined);
  const options = ['--yes', '--no-install-recommends', '--no-remove', '--option=DPkg::Lock::Timeout=300'];
  await runProgram('apt-get', ['install', ...options, debianPackage], env);
}
