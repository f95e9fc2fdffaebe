import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openStore } from '../../core/store/store.ts';

/** How to reach the local MinIO and the bucket that a `createCli()` uses. */
export function storeConfigOf({ env }) {
  const { port, accessKey, secretKey } = JSON.parse(readFileSync(join(env.PASSK_HOME, 'minio.json'), 'utf8')).settings;
  const endpoint = `http://127.0.0.1:${port}`;
  return { endpoint, bucket: env.PASSK_S3_BUCKET, accessKey, secretKey, region: 'us-east-1' };
}

export function openTestStore(cli) {
  return openStore(storeConfigOf(cli));
}
