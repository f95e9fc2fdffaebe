import type { defaultProvider } from '@aws-sdk/credential-provider-node';
import type { ClientOptions } from 'minio';
import { CredentialProvider } from 'minio/dist/esm/CredentialProvider.mjs';
import { Credentials } from 'minio/dist/esm/Credentials.mjs';
import { messageOf, UsageError } from '../schemas/errors.ts';

/** Gives MinIO's client the credentials of AWS's default chain, which caches them and renews them before they expire. */
export function awsCredentials(region: string): ClientOptions['credentialsProvider'] {
  // The client's types name the CommonJS copy of the same base class.
  return new AwsCredentialChain(region) as unknown as ClientOptions['credentialsProvider'];
}

class AwsCredentialChain extends CredentialProvider {
  readonly #chain: Promise<ReturnType<typeof defaultProvider>>;

  constructor(region: string) {
    super({ accessKey: '', secretKey: '' });
    this.#chain = import('@aws-sdk/credential-provider-node').then((aws) =>
      aws.defaultProvider({ parentClientConfig: { region } }),
    );
  }

  override async getCredentials(): Promise<Credentials> {
    try {
      const { accessKeyId, secretAccessKey, sessionToken } = await (await this.#chain)();
      return new Credentials({ accessKey: accessKeyId, secretKey: secretAccessKey, sessionToken });
    } catch (cause) {
      const fix = 'Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or give this machine a role.';
      throw new UsageError(`No AWS credentials were found for the store: ${messageOf(cause)}\n${fix}`, { cause });
    }
  }
}
