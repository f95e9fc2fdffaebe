import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { configuredStore } from '../../../core/local/config.ts';
import { connectObjects } from '../../../core/store/objects.ts';

test("a role's credentials are renewed once they expire, and kept while they last", async () => {
  const signedWith = [];
  let issued = 0;
  // One server plays both the container credentials endpoint and S3.
  const server = createServer(({ url, headers }, response) => {
    if (url !== '/role') {
      signedWith.push(`${/Credential=(\w+)/.exec(headers.authorization)[1]} ${headers['x-amz-security-token']}`);
      return response.end('stored');
    }
    issued += 1;
    const Expiration = new Date(Date.now() + (issued === 1 ? -1000 : 3_600_000));
    response.end(
      JSON.stringify({ AccessKeyId: `key${issued}`, SecretAccessKey: 's', Token: `token${issued}`, Expiration }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = `http://127.0.0.1:${server.address().port}`;
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close().closeAllConnections();
  });
  for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) vi.stubEnv(name, undefined);
  vi.stubEnv('AWS_CONFIG_FILE', '/dev/null');
  vi.stubEnv('AWS_SHARED_CREDENTIALS_FILE', '/dev/null');
  vi.stubEnv('AWS_EC2_METADATA_DISABLED', 'true');
  vi.stubEnv('AWS_CONTAINER_CREDENTIALS_FULL_URI', `${endpoint}/role`);

  const objects = connectObjects(configuredStore({ PASSK_S3_ENDPOINT: endpoint }));
  for (let read = 0; read < 3; read++) await objects.get('a');
  expect(signedWith).toEqual(['key1 token1', 'key2 token2', 'key2 token2']);
});

test.each([
  ['https://s3.eu-west-1.amazonaws.com', undefined, 'eu-west-1'],
  ['https://s3-fips.us-gov-west-1.amazonaws.com', undefined, 'us-gov-west-1'],
  ['https://s3.dualstack.ap-southeast-2.amazonaws.com', undefined, 'ap-southeast-2'],
  ['https://s3.amazonaws.com', undefined, 'us-east-1'],
  ['https://s3.eu-west-1.amazonaws.com', 'eu-west-2', 'eu-west-2'],
])('the region of %s with AWS_REGION=%s is %s', (PASSK_S3_ENDPOINT, AWS_REGION, region) => {
  expect(configuredStore({ PASSK_S3_ENDPOINT, AWS_REGION }).region).toBe(region);
});
