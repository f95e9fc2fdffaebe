import { z } from 'zod';
import { CHANNEL_EVENTS } from '../../sandbox-images/supervisor/channel.ts';
import { BREAKAGES, REFUSALS } from '../../sandbox-images/supervisor/protocol.ts';

const count = z.int().min(0);

/** All that a supervisor may send. */
export const messageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('reply'), id: count, value: z.unknown().optional() }),
  z.object({ type: z.literal('error'), id: count, refusal: z.enum(REFUSALS).optional(), message: z.string() }),
  z.object({ type: z.literal('broken'), cause: z.enum(BREAKAGES), message: z.string() }),
  z.object({ type: z.literal('disk'), volumeBytes: count }),
  z.object({ type: z.literal('load'), busy: z.boolean() }),
  z.object({ type: z.literal('connection'), listener: count, channel: count }),
  z.object({ type: z.literal('channel'), channel: count, event: z.enum(CHANNEL_EVENTS) }),
]);
export type Message = z.infer<typeof messageSchema>;
