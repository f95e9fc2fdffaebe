import { maskRestored, restoreCredentials } from '../local/credentials.ts';
import type { Engine, ImageSpec } from '../sandbox/types.ts';
import type { OpenBlob } from '../schemas/files.ts';

/** Gets or makes the image. The install command runs with its credentials, and a failure is reported without them. */
export async function prepareImage(
  engine: Pick<Engine, 'prepareImage'>,
  spec: ImageSpec,
  openBlob: OpenBlob,
): Promise<string> {
  if (!spec.install) return engine.prepareImage(spec, openBlob);
  const { command } = spec.install;
  const install = { ...spec.install, command: restoreCredentials(command) };
  try {
    return await engine.prepareImage({ ...spec, install }, openBlob);
  } catch (error) {
    if (error instanceof Error) error.message = maskRestored(error.message, [command]);
    throw error;
  }
}
