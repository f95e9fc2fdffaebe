import type { FileEntry } from '../../schemas/files.ts';

const COMMENT = /^\s*#.*/gm;
const MENTION = /reward\.(txt|json)/;
const WRITE = /(>\s*["']?)\/logs\/verifier\/(reward\.(?:txt|json))\b/g;
const WRITE_OF_ZERO = /\becho\s+["']?0(\.0+)?["']?\s*>\s*\S+/g;

/**
 * The tests, with test.sh writing its reward to another folder. Code of the agent's that the tests run can write to
 * Harbor's well-known file, which is then never read. Tests that might get their reward from elsewhere stay as they are.
 */
export function withPrivateReward(tests: FileEntry[], folder: string): FileEntry[] {
  const script = tests.find(({ path }) => path === 'test.sh');
  if (script?.type !== 'file') return tests;
  const text = script.data.toString('latin1');
  const commands = text.replace(COMMENT, '');
  const others = tests.flatMap((entry) => (entry !== script && entry.type === 'file' ? entry.data.toString() : []));
  const grantsReward = MENTION.test(commands.replace(WRITE_OF_ZERO, ''));
  const isOnlyWriter = ![commands.replace(WRITE, ''), ...others].some((rest) => MENTION.test(rest));
  if (!grantsReward || !isOnlyWriter) return tests;
  const data = Buffer.from(text.replace(WRITE, `$1${folder}/$2`), 'latin1');
  return tests.map((entry) => (entry === script ? { ...script, data } : entry));
}
