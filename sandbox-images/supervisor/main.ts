import type { ChannelMessage } from './channel.ts';
import { findShell } from './commands.ts';
import { encodeFrame, frameParser } from './frames.ts';
import { type Call, LEASE_MS, Refusal, type Reply } from './protocol.ts';
import type { ServiceCall } from './service/protocol.ts';
import { ServiceSession } from './service/service-session.ts';
import { Session } from './session.ts';
import { readFrom, writeAll } from './streams.ts';
import { adoptImage } from './workspace.ts';

// The one root process of a sandbox. It answers the worker on its standard streams, and the container ends with it.

type Message = Call | ServiceCall | ChannelMessage | { type: 'renew' };

const STDIN = 0;
const STDOUT = 1;
const READ_ONLY_CALLS = new Set(['protectTests', 'markWorkspace', 'changedFiles', 'readFile']);
const lease = setTimeout(exit, LEASE_MS);
let session: Session | undefined;
/** In the container of a trial's service, this takes the place of the session. */
let service: ServiceSession | undefined;

/** Exits at once, since there is nothing to clean up and a normal exit takes longer. */
function exit(): void {
  process.kill(process.pid, 'SIGKILL');
}

function send(header: object, body?: Buffer): void {
  writeAll(STDOUT, encodeFrame(header, body));
}

async function answer(call: Call, body: Buffer): Promise<Reply> {
  switch (call.method) {
    case 'adopt':
      findShell();
      adoptImage(call.params);
      return {};
    case 'open':
      session = new Session(call.params, send);
      return {};
    default:
      if (!session) throw new Error('The sandbox is not open');
      if (READ_ONLY_CALLS.has(call.method)) return session.answer(call, body);
      // A limit that was hit during a call is reported before the call's answer.
      return session.answer(call, body).finally(() => session?.health.check());
  }
}

async function dispatch(call: Call | ServiceCall, body: Buffer): Promise<Reply> {
  if (call.method !== 'openService')
    return service ? service.answer(call as ServiceCall & typeof call) : answer(call as Call, body);
  service = new ServiceSession(call.params, send);
  return {};
}

async function serve(call: Call | ServiceCall, body: Buffer): Promise<void> {
  try {
    const reply = await dispatch(call, body);
    send({ type: 'reply', id: call.id, value: reply.value }, reply.body);
  } catch (error) {
    const refusal = error instanceof Refusal ? error.kind : undefined;
    send({ type: 'error', id: call.id, refusal, message: (error as Error).message });
  }
  // A long call, such as adopting a large image, keeps renewals from being read.
  lease.refresh();
}

function receive(message: Message, body: Buffer): void {
  if (message.type === 'call') void serve(message, body);
  else if (message.type === 'channel') (service ?? session)?.relay(message, body);
  else lease.refresh();
}

// Failed system calls are routine here, and only an error's message is ever read.
Error.stackTraceLimit = 0;

const parse = frameParser(Number.POSITIVE_INFINITY, (header, body) => receive(header as Message, body));
readFrom(STDIN, parse).on('end', exit).on('error', exit);
