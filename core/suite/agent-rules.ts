import { contentTypeOf, PLACEHOLDERS, placeholdersIn, type TurnRequest } from '../schemas/http-agent.ts';
import { isOwnAgent, type Version } from '../schemas/suite.ts';
import { suggestName } from './problems.ts';

export type VersionProblem = [key: string | string[], message: string];

/** What is wrong with the keys that say how an agent of the user's own is run. */
export function* agentProblems(version: Version): Generator<VersionProblem> {
  const { command, agent, serve, request, install, install_inputs } = version;
  if (command && agent) yield ['agent', 'Give either command or agent.'];
  if (serve && (command || agent)) yield ['serve', `Give either ${command ? 'command' : 'agent'} or serve.`];
  if (serve && !request) yield ['request', 'Missing. Say how a user turn is sent, such as request: { path: /chat }'];
  if (request && !serve)
    yield ['serve', 'Missing. Say how the server starts: serve: { command: npm start, port: 3000 }'];
  if (agent && !version.model) yield ['model', `Missing. Say which model ${agent} is to use.`];
  if (version.agent_version && !agent) yield ['agent_version', 'This pins an agent. Add agent, or remove it.'];
  if (version.answer_from === 'stdout' && serve)
    yield ['answer_from', "A server's answer is its reply. Remove this key."];
  for (const key of ['env', 'model_map', 'workdir', 'answer_from', ...(install && !install_inputs ? [] : ['files'])]) {
    if (key in version && !isOwnAgent(version) && !request)
      yield [key, 'Only an agent of your own uses this. Add command, or remove it.'];
  }
  if (request) yield* requestProblems(request);
}

function* requestProblems(request: TurnRequest): Generator<VersionProblem> {
  const { method, headers = {}, body } = request;
  for (const key of ['path', 'body'] as const) {
    for (const name of placeholdersIn(request[key])) {
      if (!PLACEHOLDERS.some((known) => known === name))
        yield [['request', key], `There is no {{${name}}}. ${suggestName(name, PLACEHOLDERS)}`];
    }
  }
  if (method === 'GET' && body !== undefined)
    yield [['request', 'body'], 'A GET request has no body. Put {{input}} in the path.'];
  if (typeof body === 'string' && /^\s*(\[|\{\s*")/.test(body) && placeholdersIn(body).length > 0)
    yield [['request', 'body'], 'A quote in the input would break this JSON. Write the body as a map, not as text.'];
  if (typeof body === 'string' && /urlencoded/i.test(contentTypeOf(request) ?? ''))
    yield [['request', 'body'], 'Write a form as a map, so that its values can be encoded.'];
  for (const [name, value] of Object.entries(headers)) {
    const key = ['request', 'headers', name];
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[^\t\x20-\x7e]/.test(value))
      yield [key, 'A header is one line of ASCII, and its name has no spaces or colons.'];
    if (/^(content-length|transfer-encoding)$/i.test(name)) yield [key, 'passk sets this header. Remove it.'];
    if (placeholdersIn(value).some((placeholder) => placeholder !== 'session'))
      yield [key, 'A header can hold only {{session}}.'];
  }
}
