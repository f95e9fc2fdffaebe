import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { packagePath } from '../../core/package-path.ts';

const read = (name) => JSON.parse(gunzipSync(readFileSync(packagePath(`test/fixtures/format-1/${name}.json.gz`))));

/** What release 0.1.0 stored and printed. */
export const format1 = {
  suite: packagePath('test/fixtures/format-1/suite'),
  bucket: new Map(Object.entries(read('bucket')).map(([key, data]) => [key, Buffer.from(data, 'base64')])),
  printed: read('printed'),
};
