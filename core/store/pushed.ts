import { z } from 'zod';
import { UsageError } from '../schemas/errors.ts';
import { nameSchema, type PushedSuite, pushedSuiteSchema } from '../schemas/pushed.ts';
import { someOf } from '../util/format.ts';
import { keys } from './keys.ts';
import type { Store } from './store.ts';

export function putPushed({ documents }: Store, pushed: PushedSuite): Promise<void> {
  return documents.put(keys.pushed(pushed.name), pushed);
}

export async function findPushed({ documents }: Store, name: string): Promise<PushedSuite | undefined> {
  return nameSchema.safeParse(name).success ? documents.get(keys.pushed(name), pushedSuiteSchema) : undefined;
}

export async function needPushed(store: Store, name: string): Promise<PushedSuite> {
  const pushed = await findPushed(store, name);
  if (pushed) return pushed;
  const names = await listPushed(store);
  const known = names.length > 0 ? `Pushed so far: ${someOf(names)}.` : 'None has been pushed to this store.';
  throw new UsageError(`No pushed suite is called "${name}". ${known} Publish one with \`passk push SUITE\`.`);
}

export async function listPushed({ objects }: Store): Promise<string[]> {
  return (await objects.list(keys.allPushed)).map(({ key }) => key.slice(keys.allPushed.length, -'.json'.length));
}

const webhookSchema = z.object({ format: z.literal(1), url: z.string() });

/** A webhook's URL is often its password, so it is kept here, out of Temporal's histories. */
export function putWebhook({ documents }: Store, schedule: string, url: string): Promise<void> {
  return documents.put(keys.webhook(schedule), { format: 1, url });
}

export async function findWebhook({ documents }: Store, schedule: string): Promise<string | undefined> {
  return (await documents.get(keys.webhook(schedule), webhookSchema))?.url;
}
