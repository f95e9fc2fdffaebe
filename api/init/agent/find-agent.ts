import { dirname } from 'node:path';
import { hasAny, isWithin } from '../../../core/suite/layout.ts';
import { guessDockerfile } from './dockerfile.ts';
import { type Endpoint, guessEndpoint } from './endpoint.ts';
import { guessNode } from './node.ts';
import { type Guess, Project } from './project.ts';
import { guessPython } from './python.ts';

const SIGNS = ['package.json', 'pyproject.toml', 'requirements.txt', 'Dockerfile'];

export interface FoundAgent extends Omit<Guess, 'sign' | 'port'> {
  folder: string;
  signs: string[];
  server?: Endpoint & { port: number };
  /** The variables that its .env.example names, but for those that passk sets. */
  variables: string[];
}

/** The nearest project at or above a folder, within the repository at `root`. */
export function findAgent(folder: string, root: string): FoundAgent | undefined {
  if (!isWithin(root, folder)) return undefined;
  const found = hasAny(folder, SIGNS) ? describe(new Project(folder)) : undefined;
  // A folder with dependencies and no entry point may be a suite's, with libraries for its tools.
  return folder === root || found?.command ? found : findAgent(dirname(folder), root);
}

function describe(project: Project): FoundAgent | undefined {
  const languages = [guessNode(project), guessPython(project)].filter((guess) => guess !== undefined);
  const language = languages.find(({ command }) => command) ?? languages[0];
  const docker = guessDockerfile(project);
  const main = language ?? docker;
  if (!main) return undefined;
  // A Dockerfile's command may rest on its own layout, so it counts only where nothing else says how to start.
  const command = main.command ?? docker?.command;
  const defaultPort = main.port ?? docker?.port;
  const endpoint = defaultPort === undefined ? undefined : guessEndpoint(project);
  const variables = project.read('.env.example').match(/^[A-Z]\w*(?==)/gm) ?? [];
  return {
    folder: project.folder,
    signs: [language, docker].flatMap((guess) => guess?.sign ?? []),
    install: main.install,
    image: main.image,
    command,
    server: endpoint && defaultPort ? { ...endpoint, port: endpoint.port ?? docker?.port ?? defaultPort } : undefined,
    variables: variables.filter((name) => !/^(OPENAI|ANTHROPIC|GOOGLE|GEMINI)_(API_KEY|BASE_URL)$|^PORT$/.test(name)),
  };
}
