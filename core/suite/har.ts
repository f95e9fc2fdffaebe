import { validateHeaderName, validateHeaderValue } from 'node:http';
import { z } from 'zod';
import { isProviderOrigin } from '../agents/own/gateway/provider-hosts.ts';
import { messageOf, UsageError } from '../schemas/errors.ts';
import { originProblem, portOf, type RecordedExchange } from '../schemas/routes.ts';
import { clip, printable } from '../util/text.ts';
import { keyName } from './document.ts';
import { shownPath } from './problems.ts';
import { MEGABYTE, readText } from './read-text.ts';

const MAX_RECORDED_MB = 16;
const MAX_ENTRIES = 10_000;
const MAX_ORIGINS = 100;
/** Credentials, and headers about how the body travelled. A HAR file holds it decoded. */
const DROPPED_HEADER =
  /^(:.*|set-cookie2?|authorization|connection|keep-alive|content-(length|encoding)|transfer-encoding|trailer|upgrade|alt-svc)$/;

const pairsSchema = z.array(z.object({ name: z.string(), value: z.string().default('') })).default([]);
const optionalText = z.string().nullish();
const entrySchema = z.object({
  request: z.object({
    method: z.string().regex(/^[A-Za-z-]+$/, 'Expected a method such as GET'),
    url: z.string(),
    postData: z.object({ mimeType: optionalText, text: optionalText, params: pairsSchema }).nullish(),
  }),
  response: z.object({
    status: z.int().max(599),
    headers: pairsSchema,
    content: z
      .object({ size: z.number().nullish(), mimeType: optionalText, text: optionalText, encoding: optionalText })
      .default({}),
  }),
});
type Entry = z.infer<typeof entrySchema>;

const harSchema = z.object({ log: z.object({ entries: z.array(z.unknown()).max(MAX_ENTRIES) }) });

/** The exchanges of a HAR file, without the requests' headers and cookies. Throws a UsageError that names the entry. */
export function readHar(path: string): RecordedExchange[] {
  const refusal = (message: string): UsageError =>
    new UsageError(`${shownPath(path)}: ${printable(message).replace(/\s+/g, ' ')}`);
  const text = readText(path);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw refusal(`A HAR file is JSON, and this is not (${clip(messageOf(error), 200)}). Export it again.`);
  }
  const har = harSchema.safeParse(json);
  if (!har.success) throw refusal(`A HAR file has a list of at most ${MAX_ENTRIES} requests under log.entries.`);

  const exchanges = har.data.log.entries.flatMap((written, index) => {
    const entry = entrySchema.safeParse(written);
    const [issue] = entry.error?.issues ?? [];
    try {
      if (!entry.success) throw new Error(`${issue?.message}. Correct the entry, or remove it.`);
      return exchangeOf(entry.data) ?? [];
    } catch (error) {
      const place = keyName(['log', 'entries', index, ...((issue?.path ?? []) as string[])]);
      throw refusal(`${place}: ${messageOf(error)}`);
    }
  });
  const problem = problemOf(exchanges);
  if (problem) throw refusal(problem);
  return exchanges;
}

/** Undefined for a request that got no reply, for one that is not HTTP, and for a call to a model. */
function exchangeOf({ request, response }: Entry): RecordedExchange | undefined {
  const url = URL.parse(request.url);
  if (!url) throw new Error(`"${clip(request.url, 100)}" is not a whole URL. Correct the entry, or remove it.`);
  if (!/^https?:$/.test(url.protocol) || response.status < 200 || isProviderOrigin(url.origin)) return undefined;
  const problem = originProblem(url);
  if (problem) throw new Error(`Its URL ${problem}.`);

  const method = request.method.toUpperCase();
  const { size, mimeType, text, encoding } = response.content;
  if (!text && size && size > 0 && response.status < 300 && method !== 'HEAD') {
    throw new Error('The reply was saved without its body. Export the file with content, or remove the entry.');
  }
  const posted = request.postData;
  const form = new URLSearchParams(posted?.params.map(({ name, value }): [string, string] => [name, value]));
  return {
    request: {
      method,
      url: url.origin + url.pathname + url.search,
      type: posted?.text ? (posted.mimeType ?? '') : 'application/x-www-form-urlencoded',
      body: posted?.text || form.toString(),
    },
    response: {
      status: response.status,
      headers: headersOf([...(mimeType ? [{ name: 'content-type', value: mimeType }] : []), ...response.headers]),
      base64: Buffer.from(text ?? '', encoding === 'base64' ? 'base64' : 'utf8').toString('base64'),
    },
  };
}

function headersOf(pairs: { name: string; value: string }[]): Record<string, string> {
  // Node writes a header as Latin-1, so UTF-8 goes out byte by byte.
  const kept = pairs
    .map(
      ({ name, value }) => [name.toLowerCase(), Buffer.from(value.replace(/\r?\n/g, ', ')).toString('latin1')] as const,
    )
    .filter(([name]) => !DROPPED_HEADER.test(name));
  for (const [name, value] of kept) {
    validateHeaderName(name);
    validateHeaderValue(name, value);
  }
  return Object.fromEntries(kept);
}

function problemOf(exchanges: RecordedExchange[]): string | undefined {
  if (exchanges.length === 0) return 'It holds no answered request, other than to models. Record it again.';
  const bytes = exchanges.reduce((sum, each) => sum + each.request.body.length + 0.75 * each.response.base64.length, 0);
  if (bytes > MAX_RECORDED_MB * MEGABYTE) return `Its bodies hold over ${MAX_RECORDED_MB} MB. Remove some entries.`;
  const urls = exchanges.map(({ request }) => new URL(request.url));
  if (new Set(urls.map(({ origin }) => origin)).size > MAX_ORIGINS) {
    return `It names over ${MAX_ORIGINS} hosts. Keep only the entries of the agent's backends.`;
  }
  const secure = new Set(urls.filter(({ protocol }) => protocol === 'https:').map(portOf));
  const shared = urls.find((url) => url.protocol === 'http:' && secure.has(portOf(url)));
  return (
    shared && `It uses port ${portOf(shared)} for both http and https. A sandbox can serve only one of them there.`
  );
}
