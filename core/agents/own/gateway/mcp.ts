import type { IncomingMessage } from 'node:http';
import { createMcpHandler, Server, type Tool } from '@modelcontextprotocol/server';
import type { NativeResponse } from '../../../models/types.ts';
import type { Json, JsonObject } from '../../../schemas/json.ts';
import { wireName } from '../../../schemas/tools.ts';
import type { ListedTool } from '../../../tools/source.ts';
import type { Referee } from '../../types.ts';

export type McpEndpoint = (request: IncomingMessage, message: Json) => Promise<NativeResponse>;

/** The task's tools over streamable HTTP, with no sessions. */
export function createMcpEndpoint(referee: Referee): McpEndpoint {
  function createServer(): Server {
    // The SDK's higher-level server would check arguments itself, and so keep bad calls from the referee.
    const server = new Server({ name: 'passk', version: '1' }, { capabilities: { tools: {} } });
    server.setRequestHandler('tools/list', () => ({ tools: referee.tools.map(describe) }));
    server.setRequestHandler('tools/call', async ({ params }) => {
      try {
        const { text, image, isError } = await referee.callTool(params.name, (params.arguments ?? {}) as JsonObject);
        const images = image ? [{ type: 'image' as const, mimeType: image.media_type, data: image.base64 }] : [];
        return { content: [{ type: 'text', text }, ...images], isError };
      } catch {
        throw new Error('The trial has ended.');
      }
    });
    return server;
  }

  // The list of tools never changes, so there is nothing to subscribe to.
  const handler = createMcpHandler(createServer, { maxSubscriptions: 0 });

  return async (request, message) => {
    const headers = Object.entries(request.headers).map(([name, value]): [string, string] => [name, `${value}`]);
    const asked = new Request('http://localhost/mcp', { method: 'POST', headers });
    const response = await handler.fetch(asked, { parsedBody: message });
    const body = Buffer.from(await response.arrayBuffer());
    return { status: response.status, headers: Object.fromEntries(response.headers), body };
  };
}

/** A tool's effect is left out: the built-in agent is not told it either. */
function describe({ name, description, parameters }: ListedTool): Tool {
  return { name: wireName(name), description, inputSchema: { ...parameters, type: 'object' } };
}
