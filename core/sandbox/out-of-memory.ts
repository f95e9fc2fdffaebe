import { createInterface } from 'node:readline';
import type Dockerode from 'dockerode';
import { z } from 'zod';

// Whether a container was killed for running out of memory. Both functions say no where the engine cannot tell.

const TIMEOUT_MS = 15_000;

const eventSchema = z.object({ Action: z.string().optional() });

/** For a container that is removed as it exits. Docker's events outlast it. */
export async function hadOomEvent(docker: Dockerode, id: string): Promise<boolean> {
  const actions = new Set<string | undefined>();
  const done = new AbortController();
  const timer = setTimeout(() => done.abort(), TIMEOUT_MS);
  try {
    const input = await docker.getEvents({ since: 1, filters: { container: [id] }, abortSignal: done.signal });
    for await (const line of createInterface({ input, signal: done.signal })) {
      actions.add(eventSchema.parse(JSON.parse(line)).Action);
      if (actions.has('destroy')) break;
    }
  } catch {
    return false;
  } finally {
    clearTimeout(timer);
    done.abort();
  }
  return actions.has('oom') && !actions.has('kill');
}

/** For a container that stays after it exits. */
export async function wasOomKilled(container: Dockerode.Container): Promise<boolean> {
  const abortSignal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    await container.wait({ abortSignal });
    return (await container.inspect({ abortSignal })).State.OOMKilled;
  } catch {
    return false;
  }
}
