import { relative, sep } from 'node:path';
import { dump } from 'js-yaml';
import type { FileEntry } from '../../../core/schemas/files.ts';
import { textFile } from '../../../core/suite/write-files.ts';
import type { FoundAgent } from './find-agent.ts';

const FIRST_TASK = `# This shows only that the agent starts and answers. Replace it with tasks that it could get wrong.
input: Hello! What can you help me with?
expect:
  answer: { regex: '\\S' }
`;

/** A value on one line. */
const yaml = (value: unknown): string => dump(value, { flowLevel: 0, lineWidth: -1 }).trimEnd();

/** A config for the agent, with a comment on each guess, and a first task. */
export function suiteFilesFor(agent: FoundAgent, suite: string): FileEntry[] {
  const version = [
    '# The agent gets this folder, without the suite, credentials and what git ignores.',
    `files: ${yaml(relative(suite, agent.folder).replaceAll(sep, '/'))}`,
    ...installLines(agent),
    ...(agent.server ? serverLines(agent, agent.server) : commandLines(agent)),
    '# The model that the code names. To try another, name it here or after -m, as PROVIDER/MODEL.',
    'model: as-asked',
    "# The providers' keys and addresses are set for the agent. Values here are stored, so use no real secret.",
    `# env: { ${(agent.variables.length > 0 ? agent.variables : ['NAME']).map((name) => `${name}: value`).join(', ')} }`,
  ];
  const config = [
    `# passk init guessed this from ${agent.signs.join(' and ')}. Check each line.`,
    'trials: 3',
    '',
    'versions:',
    '  current:',
    ...version.map((line) => `    ${line}`),
    '',
    'defaults:',
    '  constraints: { max_steps: 20, max_seconds: 120 }',
    ...(agent.image
      ? ["  # The Dockerfile's first image.", `  sandbox: { image: ${yaml(agent.image)} }`]
      : [
          '  # The default image has Node and Python 3. For other versions or system packages, name your own:',
          '  # sandbox: { image: IMAGE }',
        ]),
  ];
  return [textFile('config.yaml', `${config.join('\n')}\n`), textFile('tasks/hello.yaml', FIRST_TASK)];
}

function installLines({ install }: FoundAgent): string[] {
  if (!install) return [];
  if (!install.inputs) {
    return [
      '# This runs with network, and again after any edit. To run it less often, give { run: COMMAND, inputs: [FILE] }.',
      `install: ${yaml(install.run)}`,
    ];
  }
  return [
    '# This runs with network, sees only its inputs, and runs again only when they change.',
    'install:',
    `  run: ${yaml(install.run)}`,
    `  inputs: ${yaml(install.inputs)}`,
  ];
}

function commandLine({ command }: FoundAgent): string {
  return command
    ? `command: ${yaml(command)}`
    : 'command: ./agent  # No entry point was found. Write the command here.';
}

function commandLines(agent: FoundAgent): string[] {
  return [
    '# It gets each user turn on standard input. For an HTTP server, use serve and request in its place.',
    commandLine(agent),
    'workdir: agent',
    "# The answer is the model's last reply. If the agent prints its answer and nothing else, say stdout.",
    'answer_from: model',
  ];
}

function serverLines(agent: FoundAgent, { port, path, body }: NonNullable<FoundAgent['server']>): string[] {
  return [
    '# The server starts anew in each trial, and finds this port in $PORT.',
    'serve:',
    `  ${commandLine(agent)}`,
    `  port: ${port}`,
    '# One request for each user turn. The body may hold {{input}}, {{session}} and {{messages}}.',
    'request:',
    `  path: ${yaml(path)}`,
    `  body: ${body}`,
    '  # Where the answer lies in a JSON reply, or in each event of a stream. Without it, the whole reply is graded.',
    '  # answer: reply.text',
  ];
}
