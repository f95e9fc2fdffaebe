import type { FileChange } from '../../api.ts';

/** Folders that a package manager or a tool fills. */
const GENERATED =
  /^(node_modules|\.?venv|site-packages|vendor|target|\.(cache|gradle|npm|tox|\w+_cache)|.+\.egg-info)$/;

export interface Folder {
  /** From its parent. A chain of folders that hold nothing else is one folder. */
  name: string;
  generated: boolean;
  files: FileChange[];
  /** The generated ones come last. */
  folders: Folder[];
  /** How many files it holds at any depth. */
  size: number;
}

export const isGenerated = ({ path }: FileChange): boolean =>
  path
    .split('/')
    .slice(0, -1)
    .some((name) => GENERATED.test(name));

/** `offset` is where the folder's own part of each path ends. */
export function treeOf(all: FileChange[], name = '', offset = 0): Folder {
  const files: FileChange[] = [];
  const byFolder = new Map<string, FileChange[]>();
  for (const file of all) {
    const end = file.path.indexOf('/', offset);
    const folder = file.path.slice(offset, end);
    if (end < 0) files.push(file);
    else if (!byFolder.get(folder)?.push(file)) byFolder.set(folder, [file]);
  }
  const folders = [...byFolder].map(([folder, held]) => treeOf(held, folder, offset + folder.length + 1));
  const generated = GENERATED.test(name);
  const [only] = folders;
  if (only && folders.length === 1 && files.length === 0 && offset > 0 && !generated) {
    return { ...only, name: `${name}/${only.name}` };
  }
  folders.sort((a, b) => Number(a.generated) - Number(b.generated));
  return { name, generated, files, folders, size: all.length };
}
