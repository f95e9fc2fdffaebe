import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { messageOf, UsageError } from '../schemas/errors.ts';
import type { StoreConfig } from '../store/objects.ts';
import { environment } from '../util/context.ts';

export interface TemporalTls {
  serverNameOverride?: string;
  serverRootCACertificate?: Buffer;
  clientCertPair?: { crt: Buffer; key: Buffer };
}

/** `address`, `apiKey` and `tls` go to Temporal's `Connection` and `NativeConnection` as they are. */
export interface TemporalConfig {
  address: string;
  namespace: string;
  apiKey?: string;
  /** Left out, TLS is on only with an API key. */
  tls?: boolean | TemporalTls;
  /** The URL of the Temporal UI, for links. */
  ui?: string;
}

type Environment = Record<string, string | undefined>;

const httpUrl = z.url({ protocol: /^https?$/, error: 'must be a URL that starts with http:// or https://' });
const flag = z.stringbool({ error: 'must be true or false' });

const temporalSchema = z.object({
  TEMPORAL_ADDRESS: z.string().regex(/^(\[[\da-f:]+\]|[\w.-]+)(:\d+)?$/i, 'must be HOST:PORT, with no scheme'),
  TEMPORAL_NAMESPACE: z.string().default('default'),
  TEMPORAL_API_KEY: z.string().optional(),
  TEMPORAL_TLS: flag.optional(),
  TEMPORAL_TLS_SERVER_NAME: z.string().optional(),
  TEMPORAL_TLS_DISABLE_HOST_VERIFICATION: flag
    .refine((disabled) => !disabled, 'is not supported: set TEMPORAL_TLS_SERVER_NAME to the name on the certificate')
    .optional(),
  PASSK_TEMPORAL_UI: httpUrl.optional(),
});

const bucketSchema = z.object({
  PASSK_S3_BUCKET: z
    .string()
    .regex(/^[a-z\d][a-z\d.-]{1,61}[a-z\d]$/, 'must be 3 to 63 lower-case letters, digits, dots and hyphens')
    .default('passk'),
});

const storeSchema = bucketSchema
  .extend({
    PASSK_S3_ENDPOINT: httpUrl,
    AWS_ACCESS_KEY_ID: z.string().optional(),
    AWS_SECRET_ACCESS_KEY: z.string().optional(),
    AWS_SESSION_TOKEN: z.string().optional(),
    AWS_REGION: z.string().optional(),
  })
  .refine((env) => !env.AWS_ACCESS_KEY_ID === !env.AWS_SECRET_ACCESS_KEY, {
    path: ['AWS_ACCESS_KEY_ID'],
    error: 'must be set along with AWS_SECRET_ACCESS_KEY. Leave both unset to use an AWS profile or role',
  });

/** Amazon's regional endpoints name their region, as in `s3.eu-west-1.amazonaws.com`. */
const AMAZON_REGION = /[.-]([a-z]{2}(?:-(?:gov|iso\w?))?-[a-z]+-\d+)\.(?:vpce\.)?amazonaws\.com/;

/** The Temporal that the environment names, if it names one. */
export function configuredTemporal(env: Environment = environment()): TemporalConfig | undefined {
  if (!env.TEMPORAL_ADDRESS?.trim()) return undefined;
  const settings = parseEnvironment(temporalSchema, env);
  const { TEMPORAL_TLS: enabled, TEMPORAL_TLS_SERVER_NAME: serverName } = settings;
  return {
    address: settings.TEMPORAL_ADDRESS,
    namespace: settings.TEMPORAL_NAMESPACE,
    apiKey: settings.TEMPORAL_API_KEY,
    tls: enabled === false ? false : (readTls(env, serverName) ?? enabled),
    ui: settings.PASSK_TEMPORAL_UI?.replace(/\/+$/, ''),
  };
}

/** The MinIO or S3 that the environment names, if it names one. AWS variables alone name none. */
export function configuredStore(env: Environment = environment()): StoreConfig | undefined {
  if (!env.PASSK_S3_ENDPOINT?.trim()) return undefined;
  const settings = parseEnvironment(storeSchema, env);
  return {
    endpoint: settings.PASSK_S3_ENDPOINT,
    bucket: settings.PASSK_S3_BUCKET,
    accessKey: settings.AWS_ACCESS_KEY_ID,
    secretKey: settings.AWS_SECRET_ACCESS_KEY,
    sessionToken: settings.AWS_SESSION_TOKEN,
    region: settings.AWS_REGION ?? AMAZON_REGION.exec(settings.PASSK_S3_ENDPOINT)?.[1] ?? 'us-east-1',
  };
}

export function configuredBucket(env: Environment = environment()): string {
  return parseEnvironment(bucketSchema, env).PASSK_S3_BUCKET;
}

/** An empty variable counts as unset, since that is how CI systems pass a secret that does not exist. */
function parseEnvironment<Settings>(schema: z.ZodType<Settings>, env: Environment): Settings {
  const given = Object.entries(env).map(([name, value]) => [name, value?.trim() || undefined]);
  const parsed = schema.safeParse(Object.fromEntries(given));
  if (parsed.success) return parsed.data;
  throw new UsageError(parsed.error.issues.map((issue) => `${issue.path.join()} ${issue.message}.`).join('\n'));
}

function readTls(env: Environment, serverNameOverride: string | undefined): TemporalTls | undefined {
  const serverRootCACertificate = readPem(env, 'TEMPORAL_TLS_SERVER_CA_CERT');
  const crt = readPem(env, 'TEMPORAL_TLS_CLIENT_CERT');
  const key = readPem(env, 'TEMPORAL_TLS_CLIENT_KEY');
  if (crt && key) return { serverNameOverride, serverRootCACertificate, clientCertPair: { crt, key } };
  if (crt || key) {
    throw new UsageError('Set both TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH (or _DATA).');
  }
  return serverNameOverride || serverRootCACertificate ? { serverNameOverride, serverRootCACertificate } : undefined;
}

function readPem(env: Environment, prefix: string): Buffer | undefined {
  const path = env[`${prefix}_PATH`];
  const data = env[`${prefix}_DATA`];
  if (path && data) throw new UsageError(`Set only one of ${prefix}_PATH and ${prefix}_DATA.`);
  if (data) return Buffer.from(data);
  try {
    return path ? readFileSync(path) : undefined;
  } catch (error) {
    throw new UsageError(`${prefix}_PATH must name a readable PEM file: ${messageOf(error)}`);
  }
}
