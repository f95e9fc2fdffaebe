import { join, relative } from 'node:path';
import { checkOut } from '../../core/runs/git.ts';
import { type Selection, selectVersions } from '../../core/runs/selection.ts';
import { messageOf, UsageError } from '../../core/schemas/errors.ts';
import type { Run } from '../../core/schemas/run.ts';
import type { Suite, Version } from '../../core/schemas/suite.ts';
import { type LoadedSuite, loadSuite } from '../../core/suite/load.ts';
import { repositoryAround } from '../../core/suite/repository.ts';
import { scriptNameOf } from '../../core/trial/scripted-model.ts';

type Against = NonNullable<Run['against']>;

/**
 * Gives today's suite with only the selected versions, and before them the first of those as it is at a git ref. The
 * tasks, tools and checks stay today's, so that the two sides differ only in the agent.
 */
export async function withVersionAt(
  ref: string,
  today: LoadedSuite | undefined,
  selection: Selection,
): Promise<{ source: LoadedSuite; against: Against }> {
  if (!today) throw new UsageError('--against needs a suite in a folder of a git repository.');
  const versions = selectVersions(today.suite, selection);
  const root = repositoryAround(today.folder);
  if (!root) throw new UsageError(`--against needs a git repository, and ${today.folder} is in none.`);
  await using tree = await checkOut(root, ref);

  const name = selection.versions?.[0] ?? today.suite.versions[0]?.name;
  let earlier: LoadedSuite;
  let version: Version;
  try {
    earlier = await loadSuite(join(tree.folder, relative(root, today.folder)), { versionsOnly: true });
    const names = name === undefined ? undefined : [name];
    [version] = selectVersions(earlier.suite, { versions: names, models: selection.models }) as [Version];
  } catch (cause) {
    if (!(cause instanceof UsageError)) throw cause;
    const why = messageOf(cause).replaceAll(tree.folder, root);
    throw new UsageError(`The suite as it is at ${ref} cannot be the baseline. ${why}`, { cause });
  }

  const base = { ...version, name: `${versions[0]?.name}@${ref}` };
  const scripts: Suite['scripts'] = { ...today.suite.scripts };
  // A scripted model's script is the agent, so it comes from the ref too.
  const script = earlier.suite.scripts[scriptNameOf(base.model) ?? ''];
  if (script) {
    base.model = `${base.model}@${tree.commit.slice(0, 7)}`;
    scripts[scriptNameOf(base.model) ?? ''] = script;
  }
  const baseText = JSON.stringify(base);
  const blobs = new Map([...today.blobs, ...[...earlier.blobs].filter(([hash]) => baseText.includes(hash))]);
  const prices = { ...earlier.suite.prices, ...today.suite.prices };
  const price = version.model && prices[version.model];
  if (price && base.model) prices[base.model] = price;
  return {
    source: { ...today, blobs, suite: { ...today.suite, versions: [base, ...versions], scripts, prices } },
    against: { ref, commit: tree.commit, version: base.name },
  };
}
