// Streams one reply through the API that its argument names, and prints the text.
import { readFileSync } from 'node:fs';

const messages = [{ role: 'user', content: readFileSync(0, 'utf8') }];
const [path, fields, textIn] = {
  chat: ['chat/completions', { messages }, (event) => event.choices?.[0]?.delta.content],
  responses: ['responses', { input: messages }, (event) => event.type === 'response.output_text.delta' && event.delta],
  messages: ['messages', { messages, max_tokens: 1000 }, (event) => event.delta?.text],
  google: [
    'models/any:streamGenerateContent?alt=sse',
    { contents: [{ parts: [{ text: messages[0].content }] }] },
    (event) => event.candidates[0].content.parts[0].text,
  ],
}[process.argv[2]];

const body = JSON.stringify({ model: 'any', stream: true, ...fields });
const response = await fetch(`${process.env.OPENAI_BASE_URL}/${path}`, { method: 'POST', body });
const stream = await response.text();
if (!response.ok) throw new Error(stream);
for (const [, data] of stream.matchAll(/^data: (\{.*)$/gm)) process.stdout.write(textIn(JSON.parse(data)) || '');
