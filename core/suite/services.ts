import { z } from 'zod';
import { withholdCredentials } from '../local/credentials.ts';
import { withoutUndefined } from '../schemas/json.ts';
import { MAX_SERVICES, type Service } from '../schemas/services.ts';
import { type Document, partOf, valueAt } from './document.ts';
import type { WrittenService } from './schemas.ts';
import type { SuiteFolder } from './suite-folder.ts';

const LOOPBACK_HOSTS = ['localhost', '127.0.0.1'];

/** Lists a task's services in their written order, with the content of each file in the place of its path. */
export async function freezeServices(
  written: Record<string, WrittenService>,
  document: Document,
  folder: SuiteFolder,
): Promise<Service[] | undefined> {
  const services: Service[] = [];
  if (Object.keys(written).length > MAX_SERVICES) {
    folder.problems.add(document.locate(['services']), `A task may have at most ${MAX_SERVICES} services.`);
  }
  for (const [name, { files, dockerfile, ...rest }] of Object.entries(written)) {
    const at = (key: string): Document => partOf(document, 'services', name, key);
    for (const [key, message] of problemsOf(name, { ...rest, dockerfile }))
      folder.problems.add(at(key).locate(), message);
    if (rest.state && valueAt(document.value, ['fixtures', name]) !== undefined) {
      folder.problems.add(at('state').locate(), `A fixture is also final_state.${name}. Rename one of the two.`);
    }
    services.push(
      withoutUndefined({
        name,
        ...rest,
        install: rest.install && withholdCredentials(rest.install, 'command'),
        files:
          files === undefined ? undefined : await folder.attempt(at('files'), () => folder.files(files, 'version')),
        dockerfile:
          dockerfile === undefined
            ? undefined
            : await folder.attempt(at('dockerfile'), () => folder.dockerfile(dockerfile)),
      }),
    );
  }
  return services.length > 0 ? services : undefined;
}

function* problemsOf(name: string, service: WrittenService): Generator<[key: string, message: string]> {
  const { image, dockerfile, command, entrypoint, mcp, effects } = service;
  if (image && dockerfile) yield ['dockerfile', 'Give either image or dockerfile.'];
  if (effects && !mcp) yield ['effects', 'These are the effects of MCP tools, and the service has no mcp.'];
  const url = mcp && /^[a-z]+:\/\//i.test(mcp) ? mcp : undefined;
  if (url && !isLocal(url, name)) {
    yield ['mcp', `Give a command, or a URL on the trial's loopback such as http://${name}:8000/mcp.`];
  }
  if (!image && !dockerfile && !command && !entrypoint && (url || !mcp)) {
    yield [
      'command',
      'Missing. The default image runs nothing by itself, so give a command, an image or a dockerfile.',
    ];
  }
}

function isLocal(url: string, name: string): boolean {
  if (!z.url({ protocol: /^http$/ }).safeParse(url).success) return false;
  return [...LOOPBACK_HOSTS, name.toLowerCase()].includes(new URL(url).hostname);
}
