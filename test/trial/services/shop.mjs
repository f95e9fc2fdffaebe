// A shop with MCP tools, on standard streams or, given a port, over HTTP. It keeps its refunds in a file.
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';

const inputSchema = { type: 'object', properties: { order: { type: 'string' } }, required: ['order'] };
const TOOLS = [
  { name: 'look', description: 'Lists refunds', inputSchema, annotations: { readOnlyHint: true } },
  { name: 'refund', description: 'Refunds an order', inputSchema },
  { name: 'erase', description: 'Erases an order', inputSchema, annotations: { destructiveHint: true } },
];

function call({ name, arguments: { order } }) {
  const state = JSON.parse(readFileSync('state.json', 'utf8'));
  if (order === 'crash') throw new Error('the shop burnt down');
  if (order === 'huge') return { content: [{ type: 'text', text: 'x'.repeat(17 * 2 ** 20) }] };
  if (order === 'chatty') console.log('\n'.repeat(2 ** 20));
  if (order === 'malformed') return { content: 7 };
  if (order === 'unknown') return { isError: true, content: [{ type: 'text', text: 'No such order' }] };
  if (name === 'refund') state.refunds.push(order);
  writeFileSync('state.json', JSON.stringify(state));
  console.error(`${name} ${order}`);
  return { content: [{ type: 'text', text: JSON.stringify(state.refunds) }] };
}

function answer({ id, method, params }) {
  if (id === undefined) return undefined;
  const serverInfo = { name: 'shop', version: '1' };
  const result = {
    initialize: () => ({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo }),
    'tools/list': () => ({ tools: TOOLS }),
    'tools/call': () => call(params),
  }[method]();
  return JSON.stringify({ jsonrpc: '2.0', id, result });
}

if (process.argv[2]) {
  createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const reply = answer(JSON.parse(Buffer.concat(await request.toArray())));
    response.writeHead(reply ? 200 : 202, { 'content-type': 'application/json' }).end(reply);
  }).listen(Number(process.argv[2]), 'localhost');
} else {
  for await (const line of createInterface({ input: process.stdin })) {
    const reply = answer(JSON.parse(line));
    if (reply) console.log(reply);
  }
}
