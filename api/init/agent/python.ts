import { shellWord } from '../../../core/util/shell.ts';
import type { Guess, Project } from './project.ts';

const USUAL_ENTRIES = ['agent.py', 'main.py', 'app.py', 'server.py', 'cli.py'];
const APP = /^(\w+)(?:: ?\w+)? *= *(?:\w+\.)?(FastAPI|Starlette|Flask)\(/m;
/** The first line under [project.scripts]. */
const SCRIPT = /^\[(?:project|tool\.poetry)\.scripts\]\s+[\w."-]+ *= *["']([\w.]+):(\w+)["']/m;

export function guessPython(project: Project): Guess | undefined {
  const [sign] = project.existing('requirements.txt', 'pyproject.toml');
  if (!sign) return undefined;
  const { command, port } = startOf(project);
  const hasSourceFolder = project.paths.some((path) => /^src\/.*\.py$/.test(path));
  return {
    sign,
    install: installOf(project),
    command: command && (hasSourceFolder ? `PYTHONPATH=src ${command}` : command),
    port,
  };
}

function installOf(project: Project): Guess['install'] {
  const requirements = project.read('requirements.txt');
  if (project.existing('requirements.txt').length > 0) {
    const installsItself = /^(-e +)?\./m.test(requirements);
    const included = [...requirements.matchAll(/^-[rc] +(\S+)/gm)].map(([, path = '']) => path);
    const inputs = installsItself ? undefined : project.existing('requirements.txt', ...included);
    return { run: 'pip install -r requirements.txt', inputs };
  }
  if (!/^dependencies *= *\[/m.test(project.read('pyproject.toml'))) return { run: 'pip install .' };
  const inputs = project.existing('pyproject.toml', 'uv.lock');
  const list = inputs.includes('uv.lock') ? 'export --frozen --no-dev --no-emit-project' : 'pip compile pyproject.toml';
  return { run: `pip install uv && uv ${list} -q -o /tmp/pinned.txt && pip install -r /tmp/pinned.txt`, inputs };
}

function startOf(project: Project): Pick<Guess, 'command' | 'port'> {
  const sources = [...project.sources(/^[\w/]+\.py$/)];
  for (const { path, text } of sources) {
    const [, name, framework] = APP.exec(text) ?? [];
    const app = `${moduleOf(path)}:${name}`;
    if (framework === 'Flask') return { command: `python3 -m flask --app ${app} run --port $PORT`, port: 5000 };
    if (framework) return { command: `python3 -m uvicorn ${app} --port $PORT`, port: 8000 };
  }
  const [, module, main] = SCRIPT.exec(project.read('pyproject.toml')) ?? [];
  if (module)
    return { command: `python3 -c ${shellWord(`from ${module} import ${main}; raise SystemExit(${main}())`)}` };
  const entry =
    sources.find(({ path }) => USUAL_ENTRIES.includes(path)) ??
    sources.find(({ path, text }) => `${path} ${text}`.includes('__main__'));
  if (!entry) return {};
  const command = entry.path.includes('/') ? `python3 -m ${moduleOf(entry.path)}` : `python3 ${entry.path}`;
  return { command, port: entry.text.includes('serve_forever') ? 8000 : undefined };
}

function moduleOf(path: string): string {
  return path.replace(/^src\/|(\/__(init|main)__)?\.py$/g, '').replaceAll('/', '.');
}
