// An agent that takes the task's tools over MCP. Anthropic's SDK finds passk's gateway through ANTHROPIC_BASE_URL.
import { text } from 'node:stream/consumers';
import Anthropic from '@anthropic-ai/sdk';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';

const mcp = new Client({ name: 'example', version: '1' });
await mcp.connect(new StreamableHTTPClientTransport(new URL(process.env.PASSK_MCP_URL ?? '')));
const tools = (await mcp.listTools()).tools.map(({ name, description, inputSchema }) => ({
  name,
  description,
  input_schema: inputSchema,
}));

const anthropic = new Anthropic();
const messages: Anthropic.MessageParam[] = [{ role: 'user', content: await text(process.stdin) }];

for (;;) {
  const { content } = await anthropic.messages.create({
    model: 'claude-sonnet-5-5',
    max_tokens: 4096,
    tools,
    messages,
  });
  const calls = content.filter((block) => block.type === 'tool_use');
  if (calls.length === 0) {
    console.log(textOf(content));
    break;
  }
  const results: Anthropic.ToolResultBlockParam[] = [];
  for (const call of calls) {
    const result = await mcp.callTool({ name: call.name, arguments: call.input as Record<string, unknown> });
    results.push({
      type: 'tool_result',
      tool_use_id: call.id,
      content: textOf(result.content),
      is_error: result.isError,
    });
  }
  messages.push({ role: 'assistant', content }, { role: 'user', content: results });
}
await mcp.close();

function textOf(blocks: { type: string; text?: string }[]): string {
  return blocks.flatMap((block) => block.text ?? []).join('\n');
}
