import {
  type CallToolResult,
  Client,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  type Tool,
} from '@modelcontextprotocol/client';
import { TOOL_CALL_SECONDS } from '../../../sandbox-images/supervisor/time-limit.ts';
import type { TrialService } from '../../sandbox/trial-services/types.ts';
import { messageOf } from '../../schemas/errors.ts';
import type { JsonObject } from '../../schemas/json.ts';
import { DEFAULT_READY_SECONDS } from '../../schemas/services.ts';
import type { ToolResult } from '../source.ts';
import { transportTo } from './transports.ts';

const MAX_TOOLS = 1000;
const MAX_PAGES = 100;
const TIMED_OUT = `The call timed out after ${TOOL_CALL_SECONDS} seconds. It may have taken effect in part.`;

/** A session with one service's MCP server. A server that breaks the protocol fails its service. */
export class ServiceClient {
  readonly #service: TrialService;
  readonly #client = new Client({ name: 'passk', version: '1' });

  private constructor(service: TrialService) {
    this.#service = service;
    service.closed.addEventListener('abort', () => void this.#client.close().catch(() => {}));
  }

  static async connect(service: TrialService): Promise<ServiceClient> {
    const session = new ServiceClient(service);
    const timeout = (service.service.ready_seconds ?? DEFAULT_READY_SECONDS) * 1000;
    await session.#client
      .connect(transportTo(service), { timeout })
      .catch((error) => service.fail(`did not open an MCP session: ${messageOf(error)}`));
    return session;
  }

  async listTools(): Promise<Tool[]> {
    const tools: Tool[] = [];
    let cursor: string | undefined;
    for (let page = 0; page < MAX_PAGES && tools.length <= MAX_TOOLS; page++) {
      const listed = await this.#client
        .request({ method: 'tools/list', params: cursor ? { cursor } : {} })
        .catch((error) => this.#service.fail(`did not list its MCP tools: ${messageOf(error)}`));
      tools.push(...listed.tools.slice(0, MAX_TOOLS + 1));
      cursor = listed.nextCursor;
      if (!cursor && tools.length <= MAX_TOOLS) return tools;
    }
    return this.#service.fail(`lists over ${MAX_TOOLS} MCP tools, or over ${MAX_PAGES} pages of them.`);
  }

  async call(name: string, args: JsonObject): Promise<ToolResult> {
    try {
      // The SDK's callTool would compile the server's output schema, and run its patterns in the worker.
      const request = { method: 'tools/call', params: { name, arguments: args } } as const;
      const ran = resultOf(await this.#client.request(request, { timeout: TOOL_CALL_SECONDS * 1000 }));
      // An error may quote a credential by accident. One in a result may be what the agent asked for.
      return ran.outcome === 'ok' ? ran : { ...ran, result: this.#service.mask(ran.result) };
    } catch (error) {
      if (error instanceof ProtocolError) return { outcome: 'tool_error', result: this.#service.mask(error.message) };
      const timedOut = error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
      if (timedOut) return { outcome: 'tool_error', result: TIMED_OUT };
      return this.#service.fail(`gave no valid answer to a call of its MCP tool ${name}: ${messageOf(error)}`);
    }
  }
}

/** The first image goes to the agent beside the text. Other content that is not text is only named. */
function resultOf({ content, structuredContent, isError }: CallToolResult): ToolResult {
  const texts = content.map((part) => {
    if (part.type === 'text') return part.text;
    if (part.type === 'resource') return 'text' in part.resource ? part.resource.text : `[${part.resource.uri}]`;
    return `[${part.type === 'resource_link' ? part.uri : part.mimeType}]`;
  });
  const image = content.find((part) => part.type === 'image');
  return {
    outcome: isError ? 'tool_error' : 'ok',
    result:
      texts.length === 0 && structuredContent !== undefined ? JSON.stringify(structuredContent) : texts.join('\n'),
    ...(image && { image: { type: 'image', media_type: image.mimeType, base64: image.data } }),
  };
}
