import { toolCallsIn } from '../../../core/schemas/trace.ts';
import { API, fixtures, PAYMENT_TOOLS } from '../../routes/payments.ts';
import { fetchInside } from '../../support/fake-sandbox.ts';
import { fakeTrial } from '../../support/fake-trial.ts';

/** A trial whose agent is `act`. That gets `send(method, url, body?, headers?)`, and `loop(tools)` for a tool loop. */
export async function routeTrial(act, { task, files, version, ...options } = {}) {
  const replies = [];
  async function exec({ redirected, stdin }) {
    async function send(method, url, body, headers) {
      const isJson = typeof body === 'object';
      const reply = await fetchInside(redirected, url.startsWith('/') ? API + url : url, {
        method,
        body: isJson ? JSON.stringify(body) : body,
        headers: { ...(isJson && { 'content-type': 'application/json' }), ...headers },
      });
      if (!url.includes('/chat/')) replies.push(reply);
      return reply;
    }
    async function loop(tools, url = 'https://api.openai.com/v1/chat/completions') {
      const messages = [{ role: 'user', content: stdin }];
      for (;;) {
        const { message } = JSON.parse((await send('POST', url, { model: 'm', messages })).text).choices[0];
        if (!message.tool_calls?.length) return message.content;
        messages.push(message);
        for (const { id, function: called } of message.tool_calls) {
          const reply = await tools[called.name](JSON.parse(called.arguments));
          messages.push({ role: 'tool', tool_call_id: id, content: reply?.text ?? '' });
        }
      }
    }
    return (await act({ send, loop, redirected, turn: stdin })) ?? 'done';
  }
  const trial = await fakeTrial({
    version: { command: 'agent', ...version },
    files: files ?? { 'tools.ts': PAYMENT_TOOLS },
    task: { fixtures, ...task },
    exec,
    ...options,
  });
  return {
    ...trial,
    replies,
    statuses: replies.map(({ status }) => status),
    calls: toolCallsIn(trial.trace?.events ?? []),
  };
}
