import { Capture } from '../../../../sandbox-images/supervisor/capture.ts';
import type { HistoryMessage } from '../../../schemas/conversation.ts';
import type { Serve, TurnRequest } from '../../../schemas/http-agent.ts';
import { hashJson } from '../../../util/hash.ts';
import { clip } from '../../../util/text.ts';
import { type Driver, type DriverContext, LOAD_ERROR, MAX_OUTPUT_BYTES, type TurnFailure } from '../driver.ts';
import { exchange, type HttpReply, MAX_REPLY_MB, type NoReply } from './exchange.ts';
import { readAnswer } from './reply.ts';
import { buildRequest } from './request.ts';
import { AgentServer, NOT_STARTED } from './server.ts';

const NO_REPLY: Record<NoReply, TurnFailure> = {
  too_large: { failure: `sent a reply of over ${MAX_REPLY_MB} MB` },
  cut_off: { failure: 'closed the connection before its reply was whole' },
  not_http: {
    failure: 'sent a reply that is not HTTP/1, or has over 16 KB of headers',
    advice: "The agent's answer cannot be read. serve.port must speak plain HTTP.",
  },
};

/** Starts a version's server, and sends it one request for each user turn. */
export function createHttpDriver(context: DriverContext, serve: Serve, request: TurnRequest): Driver {
  const { referee, sandbox, gateway, version } = context;
  const server = new AgentServer(context, serve);
  const session = sessionOf(context);
  const cookies = new Map<string, string>();
  let turns = 0;

  async function takeTurn(text: string, earlier: readonly HistoryMessage[]): Promise<{ answer: string } | TurnFailure> {
    turns += 1;
    const ended = await ask(text, earlier);
    if ('failure' in ended) {
      const failure = await referee.offClock(() => server.explain(`${context.masked(Buffer.from(ended.failure))}`));
      // Servers such as gunicorn open their port before they load the agent.
      const isLoadError = turns === 1 && !gateway.wasContacted && LOAD_ERROR.test(`${await server.log()}`);
      return { failure, advice: isLoadError ? NOT_STARTED : ended.advice };
    }
    const kept = new Capture(MAX_OUTPUT_BYTES);
    kept.add(Buffer.from(ended.answer));
    return { answer: kept.bytes().toString() };
  }

  async function ask(text: string, earlier: readonly HistoryMessage[]): Promise<{ answer: string } | TurnFailure> {
    const sent = buildRequest(request, { session, text, earlier });
    if (cookies.size > 0) sent.headers.cookie = [sent.headers.cookie ?? [], ...cookies.values()].flat().join('; ');
    await sandbox.awaitCore();
    const replyBefore = gateway.lastReply;
    const connection = await sandbox.connect(serve.port);
    if (!connection) return { failure: `no longer answered on port ${serve.port}` };
    const reply = await exchange(connection, serve.port, sent);
    if (typeof reply === 'string') return NO_REPLY[reply];
    if (reply.status >= 300) return refusalOf(reply, gateway.lastReply !== replyBefore);
    for (const [pair = ''] of (reply.headers['set-cookie'] ?? []).map((cookie) => cookie.split(';'))) {
      cookies.set(pair.split('=')[0] ?? '', pair);
    }
    return readAnswer(reply, version.answer_from === 'model' ? {} : request);
  }

  /** A server that turns a request away before it has asked a model was sent something that it does not take. */
  function refusalOf({ status, headers, body }: HttpReply, askedModel: boolean): TurnFailure {
    const said = clip(headers.location ?? body.toString().trim(), 600);
    const failure = `answered ${request.method ?? 'POST'} ${request.path} with status ${status}${said && `: ${said}`}`;
    return status < 500 && !askedModel
      ? { failure, advice: "The agent's server did not take the request. Check the version's request." }
      : { failure };
  }

  return { start: () => server.start(), takeTurn, log: () => server.log() };
}

/** A UUID, as some servers demand. It is the same in each attempt, so that a retry can reuse paid model replies. */
function sessionOf({ version, task, trial }: DriverContext): string {
  const digits = hashJson([version.name, task.task_id, trial]);
  return digits.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
}
