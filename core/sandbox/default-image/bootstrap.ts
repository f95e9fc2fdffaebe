import { existsSync, realpathSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { cachePath, withCacheLock } from '../../machine/cache.ts';
import { debianRelease, ensureDebianProgram, isRootOnDebian } from '../../machine/debian.ts';
import { announce, findProgram, plainEnvironment, runProgram } from '../../machine/programs.ts';

export function canBootstrap(): boolean {
  return isRootOnDebian() || (debianRelease() !== undefined && findProgram('mmdebstrap') !== undefined);
}

/** The path of a tar file with the default image's root file system, made once from Debian packages and cached. */
export async function bootstrapRootFileSystem(recipe: string, tag: string): Promise<string> {
  const release = debianRelease();
  if (!release || !canBootstrap()) {
    throw new Error('Building the default image with no registry needs Debian, and root or the mmdebstrap package.');
  }
  const archive = cachePath(`default-image-${tag}-${release}.tar`);
  await withCacheLock('default-image', async () => {
    if (existsSync(archive)) return;
    await ensureDebianProgram('mmdebstrap', 'mmdebstrap');
    announce('Making the default sandbox image from Debian packages, once');
    const unfinished = `${archive}.${process.pid}.part`;
    const args = [join(recipe, 'bootstrap.sh'), release, process.execPath, npmFolder(), unfinished];
    await runProgram('sh', args, plainEnvironment());
    await rename(unfinished, archive);
  });
  return archive;
}

function npmFolder(): string {
  const besideNode = join(process.execPath, '../npm');
  const npm = existsSync(besideNode) ? besideNode : findProgram('npm');
  if (!npm) throw new Error('The default image takes npm from this machine, but npm is not on PATH.');
  return join(realpathSync(npm), '../..');
}
