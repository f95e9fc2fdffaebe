import { createInterface } from 'node:readline';
import { z } from 'zod';

const eventSchema = z.object({ error: z.string().optional() });

/** Waits for a build, pull or import. The engine reports their failure as a line in a reply that began with 200. */
export async function awaitProgress(events: NodeJS.ReadableStream): Promise<void> {
  for await (const line of createInterface({ input: events, crlfDelay: Number.POSITIVE_INFINITY })) {
    const { error } = eventSchema.parse(JSON.parse(line || '{}'));
    if (error) throw new Error(error);
  }
}
