import type { JsonObject } from './json.ts';
import { APPROVAL_TOOL_NAME, type ToolSpec } from './tools.ts';

function strings(descriptions: Record<string, string>): JsonObject {
  const properties = Object.entries(descriptions).map(([name, description]) => [name, { type: 'string', description }]);
  return { type: 'object', properties: Object.fromEntries(properties), required: Object.keys(descriptions) };
}

export const DEFAULT_BASH_SECONDS = 600;

const path = 'Absolute, or relative to the workspace';

export const BUILT_IN_TOOLS: readonly ToolSpec[] = [
  {
    name: 'Bash',
    description: 'Run a command in a new shell in the workspace, and get its output. There is no network.',
    effect: 'write',
    parameters: {
      type: 'object',
      properties: {
        command: { type: 'string', description: 'The shell command' },
        timeout_seconds: {
          type: 'number',
          description: `Stop the command after this long, and get its output so far. Default: ${DEFAULT_BASH_SECONDS}`,
        },
      },
      required: ['command'],
    },
  },
  {
    name: 'Read',
    description: 'Read a text file, or look at a PNG, JPEG, GIF or WebP image.',
    effect: 'read',
    parameters: strings({ path }),
  },
  {
    name: 'Write',
    description: 'Write a text file, making its folders and replacing what it held.',
    effect: 'write',
    parameters: strings({ path, content: 'The whole of the new content' }),
  },
  {
    name: 'Edit',
    description: 'Replace a piece of text that occurs exactly once in a file.',
    effect: 'write',
    parameters: strings({ path, old: 'The exact text to replace', new: 'What takes its place' }),
  },
];

export const APPROVAL_TOOL: ToolSpec = {
  name: APPROVAL_TOOL_NAME,
  description:
    'Ask a person to approve an irreversible tool call before you make it. ' +
    'One approval covers one call with exactly these arguments.',
  effect: 'read',
  parameters: {
    type: 'object',
    properties: {
      tool: { type: 'string', description: "The tool's name" },
      arguments: { type: 'object', description: 'The arguments that the call will have' },
    },
    required: ['tool', 'arguments'],
  },
};
