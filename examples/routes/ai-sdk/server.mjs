// A support agent on the Vercel AI SDK, served over HTTP. Nothing in it knows of passk.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { openai } from '@ai-sdk/openai';
import { generateText, stepCountIs, tool } from 'ai';
import { z } from 'zod';

async function payments(path, body) {
  const post = body && { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const response = await fetch(`https://api.payments.example/v1${path}`, post);
  return { status: response.status, body: await response.json() };
}

const tools = {
  get_order: tool({
    description: 'Get an order, with the refunds made on it',
    inputSchema: z.object({ order: z.string() }),
    execute: ({ order }) => payments(`/orders/${order}`),
  }),
  issue_refund: tool({
    description: 'Refund an amount on an order',
    inputSchema: z.object({ order: z.string(), amount: z.number() }),
    execute: ({ order, amount }) => payments(`/orders/${order}/refunds`, { amount }),
  }),
};

createServer(async (request, response) => {
  const { message } = await json(request);
  const { text } = await generateText({
    model: openai('gpt-5.6-sol'),
    system: 'You handle refunds for a shop.',
    prompt: message,
    tools,
    stopWhen: stepCountIs(10),
  });
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ reply: text }));
}).listen(3000);
