import { mkdir, writeFile } from 'node:fs/promises';
import { packagePath } from '../../../core/package-path.ts';
import { editorSchemas } from '../../../core/suite/json-schemas.ts';

await mkdir(packagePath('dist/schemas'), { recursive: true });
for (const [name, schema] of Object.entries(editorSchemas())) {
  await writeFile(packagePath(`dist/schemas/${name}`), `${JSON.stringify(schema)}\n`);
}
