import { z } from 'zod';

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'];
const EXAMPLE = "as in 'POST https://api.example.com/v1/orders/:order/refunds'";
/** A parameter starts a segment, and fixed text may follow it, as in `:id.json` or `:name:cancel`. */
const PARAMETER = /^:([A-Za-z_]\w*)(.*)$/s;

/** One segment of a route's path: fixed text, or a parameter with the text that follows it. */
export interface Segment {
  parameter?: string;
  text: string;
}

export interface Route {
  method: string;
  origin: string;
  segments: Segment[];
}

/** The request that reached a tool, or that no tool answered, as a trace keeps it. */
export const httpSummarySchema = z.object({ method: z.string(), url: z.string(), status: z.int().nullable() });

/** One entry of a HAR file, as a task's `recording` blob holds it. */
export const recordedExchangeSchema = z.object({
  request: z.object({ method: z.string(), url: z.string(), type: z.string(), body: z.string() }),
  response: z.object({ status: z.int(), headers: z.record(z.string(), z.string()), base64: z.string() }),
});
export type RecordedExchange = z.infer<typeof recordedExchangeSchema>;

export function portOf({ port, protocol }: URL): number {
  return Number(port || (protocol === 'https:' ? 443 : 80));
}

/** A trailing slash makes no difference. */
export function segmentsOf({ pathname }: URL): string[] {
  return pathname.replace(/\/$/, '').split('/').slice(1);
}

/** Why a sandbox cannot be made to find this address on its loopback, if it cannot. */
export function originProblem({ protocol, hostname, port }: URL): string | undefined {
  if (protocol !== 'https:' && protocol !== 'http:') return 'must start with https:// or http://';
  if (port === '0') return 'cannot have port 0';
  if (protocol === 'http:' && hostname === '127.0.0.1') return undefined;
  if (/^[\d.]+$|^\[/.test(hostname)) return 'needs a host name in place of its IP address';
  return /^[\w.-]{1,253}$/.test(hostname) ? undefined : 'needs one plain host name';
}

/** Reads a tool's `http`. Throws an Error whose message can follow the tool's name. */
export function parseRoute(written: string): Route {
  const [verb = '', address = '', ...rest] = written.trim().split(/\s+/);
  const method = verb.toUpperCase();
  const url = URL.parse(address);
  if (!METHODS.includes(method) || !url || rest.length > 0) {
    throw new Error(`needs a method and a whole URL as its \`http\`, ${EXAMPLE}`);
  }
  const problem = originProblem(url);
  if (problem) throw new Error(`has a route that ${problem}`);
  if (url.search || url.hash || url.username || url.password) {
    throw new Error('has a route with more than a host and a path. The query is read as arguments, so leave it out');
  }
  if (/[{*<]/.test(address)) throw new Error(`must write each parameter of its route with a colon, ${EXAMPLE}`);
  const segments = segmentsOf(url).map((segment): Segment => {
    const [, parameter, text = segment] = PARAMETER.exec(segment) ?? [];
    return { parameter, text };
  });
  const names = segments.flatMap(({ parameter }) => parameter ?? []);
  if (new Set(names).size < names.length) throw new Error('has a route with two parameters of one name');
  return { method, origin: url.origin, segments };
}
