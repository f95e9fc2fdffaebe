import type { Role } from '../../../sandbox-images/supervisor/protocol.ts';
import type { Sandbox } from '../../sandbox/types.ts';
import { isObject, tryParseShallowJson } from '../../schemas/json.ts';

const MAX_SCORES_BYTES = 16_384;
const SCORE_NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.:/-]{0,63}$/u;

/** The named scores that a verifier wrote as a JSON object. A value that is not a number from 0 to 1 is no score. */
export async function readScores(sandbox: Sandbox, as: Role, path: string): Promise<Record<string, number>> {
  const command = `test -f ${path} && head -c ${MAX_SCORES_BYTES} ${path}`;
  const { stdout } = await sandbox.exec({ command, as, timeoutSeconds: 60, maxOutputBytes: MAX_SCORES_BYTES });
  const written = tryParseShallowJson(stdout.toString());
  const scores = Object.entries(isObject(written) ? written : {}).flatMap(([name, value]) => {
    const score = typeof value === 'boolean' ? Number(value) : value;
    return typeof score === 'number' && score >= 0 && score <= 1 && SCORE_NAME.test(name) ? [[name, score]] : [];
  });
  return Object.fromEntries(scores);
}
