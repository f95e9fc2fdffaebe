import http from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';
import { type BucketItem, Client, S3Error } from 'minio';
import pRetry from 'p-retry';
import { Fault, messageOf, UsageError } from '../schemas/errors.ts';
import type { LargeBlob } from '../schemas/files.ts';
import { awsCredentials } from './aws-credentials.ts';

export interface StoreConfig {
  /** A URL. */
  endpoint: string;
  bucket: string;
  /** Without keys, credentials come from AWS's default chain: a profile, single sign-on or a role. */
  accessKey?: string;
  secretKey?: string;
  sessionToken?: string;
  region: string;
}

export interface ObjectInfo {
  key: string;
  bytes: number;
  modified: Date;
}

/** Bytes by key. Every method waits out a short outage, and then rejects with a Fault. */
export interface Objects {
  get(key: string): Promise<Buffer | undefined>;
  getWithEtag(key: string): Promise<{ data: Buffer; etag: string } | undefined>;
  sizeOf(key: string): Promise<number | undefined>;
  /** The range must start inside the object. */
  getRange(key: string, offset: number, bytes: number): Promise<Buffer>;
  put(key: string, data: Buffer): Promise<void>;
  /** `sha256` is the content's. */
  putLarge(key: string, content: LargeBlob, sha256: string): Promise<void>;
  /** False if the key exists, possibly because of an earlier try of this same call. */
  putIfAbsent(key: string, data: Buffer): Promise<boolean>;
  /** False if the key has been written since it had this ETag, possibly because of an earlier try of this same call. */
  putIfUnchanged(key: string, data: Buffer, etag: string): Promise<boolean>;
  /** In the order of their keys. */
  list(prefix: string): Promise<ObjectInfo[]>;
  /** The names of the folders right under a prefix that ends in a slash. */
  folders(prefix: string): Promise<string[]>;
  remove(keys: string[]): Promise<void>;
  makeBucket(): Promise<void>;
}

const MAX_SOCKETS = 32;
const SOCKET_TIMEOUT_MS = 20_000;
/** A store that has answered before is given time to come back. One that never has is more likely a wrong address. */
const RETRY_TIME_MS = { neverAnswered: 3_000, answered: 90_000 };
const MISSING = new Set(['NoSuchKey', 'NoSuchBucket', 'NotFound']);
const TEMPORARY = /Conflict|OperationAborted|Timeout|SlowDown|NotInitialized|InternalError|Unavailable/;

export function connectObjects(config: StoreConfig): Objects {
  const client = createClient(config);
  const { bucket } = config;
  let retryTimeMs = RETRY_TIME_MS.neverAnswered;

  async function withRetries<T>(request: () => Promise<T>): Promise<T> {
    try {
      const value = await pRetry(request, {
        retries: Number.POSITIVE_INFINITY,
        minTimeout: 20,
        maxTimeout: 1_000,
        maxRetryTime: retryTimeMs,
        shouldRetry: ({ error }) => !isPermanent(error),
      });
      retryTimeMs = RETRY_TIME_MS.answered;
      return value;
    } catch (cause) {
      // The client wraps the error of its credentials. Once they have worked, their failure is an outage like any other.
      const inner = cause instanceof Error ? cause.cause : undefined;
      if (inner instanceof UsageError && retryTimeMs === RETRY_TIME_MS.neverAnswered) throw inner;
      const refused = isPermanent(cause);
      const what = refused ? 'refused a request' : 'does not answer';
      throw new Fault(`The store at ${config.endpoint} (bucket ${bucket}) ${what}: ${messageOf(cause)}`, {
        source: 'store',
        remedy: refused ? 'stop_run' : 'retry',
        cause,
      });
    }
  }

  const getWithEtag: Objects['getWithEtag'] = (key) =>
    withRetries(() =>
      client
        .getObject(bucket, key)
        .then(async (reply) => ({
          data: Buffer.concat(await reply.toArray()),
          etag: (reply as http.IncomingMessage).headers.etag ?? '',
        }))
        .catch((error: unknown) => (MISSING.has(codeOf(error)) ? undefined : Promise.reject(error))),
    );

  function putIf(key: string, data: Buffer, condition: Record<string, string>): Promise<boolean> {
    return withRetries(() =>
      client.putObject(bucket, key, data, data.length, condition).then(
        () => true,
        (error: unknown) => (codeOf(error) === 'PreconditionFailed' ? false : Promise.reject(error)),
      ),
    );
  }

  return {
    get: async (key) => (await getWithEtag(key))?.data,
    getWithEtag,
    async put(key, data) {
      await withRetries(() => client.putObject(bucket, key, data, data.length));
    },
    sizeOf: (key) =>
      withRetries(() =>
        client.statObject(bucket, key).then(
          ({ size }) => size,
          (error: unknown) => (MISSING.has(codeOf(error)) ? undefined : Promise.reject(error)),
        ),
      ),
    getRange: (key, offset, bytes) =>
      withRetries(async () =>
        Buffer.concat(await (await client.getPartialObject(bucket, key, offset, bytes)).toArray()),
      ),
    // The client's own method holds 64 MB at a time, and two processes that send one key would share an upload.
    putLarge: (key, content, sha256) =>
      withRetries(async () => {
        const request = {
          method: 'PUT',
          bucketName: bucket,
          objectName: key,
          headers: { 'Content-Length': content.length },
        };
        const body = Readable.from(content.chunks(), { objectMode: false });
        const signed = client.enableSHA256 ? sha256 : '';
        await (await client.makeRequestStreamAsync(request, body, signed, [200], config.region)).toArray();
      }),
    putIfAbsent: (key, data) => putIf(key, data, { 'If-None-Match': '*' }),
    putIfUnchanged: (key, data, etag) => putIf(key, data, { 'If-Match': etag }),
    list: (prefix) =>
      withRetries(async () => {
        const found: ObjectInfo[] = [];
        for await (const item of client.listObjectsV2(bucket, prefix, true)) {
          found.push({ key: item.name, bytes: item.size, modified: item.lastModified });
        }
        return found;
      }),
    folders: (prefix) =>
      withRetries(async () => {
        const items: BucketItem[] = await client.listObjectsV2(bucket, prefix, false).toArray();
        return items.flatMap((item) => item.prefix?.slice(prefix.length, -1) ?? []);
      }),
    async remove(keys) {
      if (keys.length === 0) return;
      const [refused] = await withRetries(() => client.removeObjects(bucket, keys));
      if (!refused) return;
      throw new Fault(`The store would not delete: ${JSON.stringify(refused)}`, { source: 'store', remedy: 'give_up' });
    },
    makeBucket: () =>
      withRetries(async () => {
        if (await client.bucketExists(bucket)) return;
        await client
          .makeBucket(bucket, config.region)
          .catch((error: unknown) => (codeOf(error) === 'BucketAlreadyOwnedByYou' ? undefined : Promise.reject(error)));
      }),
  };
}

function codeOf(error: unknown): string {
  return error instanceof S3Error ? (error.code ?? '') : '';
}

function isPermanent(error: unknown): boolean {
  return codeOf(error) !== '' && !TEMPORARY.test(codeOf(error));
}

function createClient(config: StoreConfig): Client {
  const url = new URL(config.endpoint);
  const useSSL = url.protocol === 'https:';
  const transport = useSSL ? https : http;
  // The client has no time-out of its own.
  function request(
    options: http.RequestOptions,
    onResponse: (reply: http.IncomingMessage) => void,
  ): http.ClientRequest {
    const sent = transport.request({ ...options, timeout: SOCKET_TIMEOUT_MS }, onResponse);
    return sent.on('timeout', () => sent.destroy(new Error(`silent for ${SOCKET_TIMEOUT_MS / 1000} s`)));
  }
  return new Client({
    endPoint: url.hostname,
    port: url.port ? Number(url.port) : undefined,
    useSSL,
    accessKey: config.accessKey,
    secretKey: config.secretKey,
    sessionToken: config.sessionToken,
    credentialsProvider: config.accessKey ? undefined : awsCredentials(config.region),
    region: config.region,
    transport: { request: request as typeof http.request },
    transportAgent: new transport.Agent({ keepAlive: true, maxSockets: MAX_SOCKETS }),
    retryOptions: { disableRetry: true },
  });
}
