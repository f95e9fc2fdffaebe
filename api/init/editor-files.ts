import { posix } from 'node:path';
import { packagePath } from '../../core/package-path.ts';
import type { FileEntry } from '../../core/schemas/files.ts';
import { readText } from '../../core/suite/read-text.ts';
import { textFile } from '../../core/suite/write-files.ts';

const CONFIG_SCHEMA = '.schemas/config.schema.json';
const TASK_SCHEMA = '.schemas/task.schema.json';

const VS_CODE_SETTINGS = {
  'yaml.schemas': {
    [`./${CONFIG_SCHEMA}`]: '/config.yaml',
    [`./${TASK_SCHEMA}`]: ['/tasks/**/*.yaml', '/tasks/**/*.yml'],
  },
};

/** The files that go beside a new suite for editors and git. */
export function editorFiles(): FileEntry[] {
  return [
    ...[CONFIG_SCHEMA, TASK_SCHEMA].map((path) =>
      textFile(path, readText(packagePath(`dist/schemas/${posix.basename(path)}`))),
    ),
    textFile('.vscode/settings.json', `${JSON.stringify(VS_CODE_SETTINGS, null, 2)}\n`),
    textFile('.gitignore', 'results/\nnode_modules/\n.env\n.env.*\n'),
  ];
}

/** Names the file's schema in a first line, which any editor with the YAML language server reads. */
export function withSchemaComment(entry: FileEntry): FileEntry {
  const schema = entry.path === 'config.yaml' ? CONFIG_SCHEMA : /^tasks\/.*\.yaml$/.test(entry.path) && TASK_SCHEMA;
  if (entry.type !== 'file' || !schema) return entry;
  const path = posix.relative(posix.dirname(entry.path), schema);
  return textFile(entry.path, `# yaml-language-server: $schema=${path}\n${entry.data}`);
}
