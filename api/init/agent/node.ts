import { z } from 'zod';
import { tryParseJson } from '../../../core/schemas/json.ts';
import { shellWord } from '../../../core/util/shell.ts';
import type { Guess, Project } from './project.ts';

const names = z.record(z.string(), z.string()).catch({});
const manifestSchema = z.object({
  name: z.string().catch(''),
  main: z.string().catch(''),
  scripts: names,
  dependencies: names,
  workspaces: z.unknown().optional(),
});

const INSTALLS: Record<string, string> = {
  'package-lock.json': 'npm ci',
  'pnpm-lock.yaml': 'npm install --global pnpm && pnpm install --frozen-lockfile',
  'yarn.lock': 'npx --yes yarn install --frozen-lockfile',
};
const OTHER_INPUTS = ['pnpm-workspace.yaml', '.yarnrc.yml', '.yarn', 'patches', 'prisma'];
const SERVERS = ['next', 'express', 'fastify', 'hono', 'koa', '@nestjs/core'];
const USUAL_ENTRIES = ['agent', 'server', 'index', 'main'].flatMap((name) =>
  ['', 'src/'].flatMap((folder) => ['js', 'mjs', 'ts'].map((ending) => `${folder}${name}.${ending}`)),
);

export function guessNode(project: Project): Guess | undefined {
  const manifest = manifestSchema.safeParse(tryParseJson(project.read('package.json'))).data;
  if (!manifest || manifest.name === 'passk') return undefined;
  const { main, scripts, dependencies, workspaces } = manifest;
  const script = ['agent', 'start', 'serve', 'dev'].find((name) => scripts[name]);
  const [entry] = project.existing(main.replace(/^\.\//, ''), ...USUAL_ENTRIES);
  if (!script && !entry && Object.keys(dependencies).every((name) => name === 'passk')) return undefined;
  const direct = entry && `${entry.endsWith('.ts') ? 'npx tsx' : 'node'} ${shellWord(entry)}`;

  const locks = project.existing(...Object.keys(INSTALLS)).slice(0, 1);
  const run = INSTALLS[locks[0] ?? ''] ?? 'npm install';
  const needsBuild = scripts.build && /\b(next start|dist|build|out)\b/.test(scripts[script ?? ''] ?? '');
  const inputs = ['package.json', ...locks, ...project.existing(...OTHER_INPUTS)];
  const hasWorkspaces = workspaces !== undefined || inputs.includes('pnpm-workspace.yaml');
  const members = hasWorkspaces ? ['**/package.json'] : [];

  const listens = [...project.sources(/\.[cm]?[jt]s$/)].some(({ text }) => /\.listen\(/.test(text));
  const isServer = script !== 'agent' && (listens || SERVERS.some((name) => name in dependencies));
  return {
    sign: 'package.json',
    install: needsBuild ? { run: `${run} && npm run build` } : { run, inputs: [...inputs, ...members] },
    command: script ? `npm run -s ${script}` : direct,
    port: isServer ? 3000 : undefined,
  };
}
