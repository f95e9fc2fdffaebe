import { execSync } from 'node:child_process';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

// W's agent as a chat server with one session. It streams each answer as 100 events.

const EVENTS = 100;
const tools = [{ type: 'function', function: { name: 'Bash', parameters: { type: 'object' } } }];
const messages = [];

async function answer(content) {
  messages.push({ role: 'user', content });
  for (;;) {
    const reply = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ model: 'gpt-4o', messages, tools }),
    });
    const { message } = (await reply.json()).choices[0];
    messages.push(message);
    if (!message.tool_calls) return message.content;
    for (const call of message.tool_calls) {
      const output = execSync(JSON.parse(call.function.arguments).command, { shell: 'bash' });
      messages.push({ role: 'tool', tool_call_id: call.id, content: String(output) });
    }
  }
}

createServer(async (request, response) => {
  const delta = `${await answer(await text(request))} `;
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (let event = 0; event < EVENTS; event++) response.write(`data: ${JSON.stringify({ delta })}\n\n`);
  response.end();
}).listen(process.env.PORT);
