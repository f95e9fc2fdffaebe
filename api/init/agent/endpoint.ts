import type { Project } from './project.ts';

const SOURCE = /\.([cm]?[jt]s|py|go|rb)$/;
const POST_ROUTE =
  /\.post\(\s*["'`](\/[\w/.-]*)["'`]|\.route\(\s*["'](\/[\w/.-]*)["'][^)]{0,80}POST|(?:url|path|pathname) *[=!]==? *["'](\/[\w/.-]+)["']/gi;
const NEXT_ROUTE = /^(?:src\/)?app(\/[\w/-]+)\/route\.[jt]s$/;
const LIKELY_PATH = /chat|agent|message|ask|invoke|run/i;
const PORT = /(?:\.listen\(|\bport *[=:]|\bPORT\b[^\n\d]{0,20}) *["']?(\d{4,5})\b/;

export interface Endpoint {
  path: string;
  /** As YAML. */
  body: string;
  port: number | undefined;
}

/** The route that most likely takes a user's turn, and the port that the source names. */
export function guessEndpoint(project: Project): Endpoint {
  const sources = [...project.sources(SOURCE)];
  const routes = sources.flatMap(({ path, text }) => {
    const paths = [...text.matchAll(POST_ROUTE)].map((match) => match[1] ?? match[2] ?? match[3]);
    return [NEXT_ROUTE.exec(path)?.[1], ...paths].flatMap((route) => (route ? [{ path: route, text }] : []));
  });
  const { path = '/chat', text = '' } = routes.find((route) => LIKELY_PATH.test(route.path)) ?? routes[0] ?? {};
  const port = sources
    .filter((source) => /listen|serve|uvicorn|\.run\(/i.test(source.text))
    .map((source) => Number(PORT.exec(source.text)?.[1]))
    .find((number) => number < 65_536);
  return { path, body: bodyFor(text), port };
}

function bodyFor(source: string): string {
  if (/convertToModelMessages|UIMessage\b/.test(source)) return '{ id: "{{session}}", messages: "{{ui_messages}}" }';
  const takesConversation = /\{ *messages *\} *=|(body|req|request)\.messages|\bmessages: *[Ll]ist/.test(source);
  return takesConversation ? '{ messages: "{{messages}}" }' : '{ session: "{{session}}", message: "{{input}}" }';
}
