import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toToolSpecs } from '../../../core/sandbox/tool-specs.ts';
import { Router } from '../../../core/tools/routes/router.ts';

const HOST = 'https://api.example.com';
const tool = (name, http, properties = {}) => ({
  name,
  http,
  description: name,
  effect: 'read',
  parameters: { type: 'object', properties },
});
const read = (router, method, path, type = '', body = '') =>
  router.read({ method, url: new URL(HOST + path), type, body: Buffer.from(body) });

test('fixed text comes before a parameter, whatever the order of the tools', async () => {
  const router = new Router([
    tool('one', `GET ${HOST}/orders/:id`),
    tool('export', `GET ${HOST}/orders/:id.csv`),
    tool('search', `get ${HOST}/orders/search/`),
  ]);
  const paths = ['/orders/search', '/orders/7/', '/orders/7.csv', '/orders', '/orders/7/x', '/orders/research'];
  const calls = await Promise.all(paths.map((path) => read(router, 'GET', path)));
  expect(calls.map(({ name, args }) => [name, args.id])).toEqual([
    ['search', undefined],
    ['one', '7'],
    ['export', '7'],
    [`GET ${HOST}/orders`, undefined],
    [`GET ${HOST}/orders/7/x`, undefined],
    ['one', 'research'],
  ]);
});

const integer = { type: 'integer' };
const router = new Router([
  tool('all', `POST ${HOST}/:id`, {
    id: { type: 'string' },
    text: { type: 'string' },
    count: { anyOf: [integer, { type: 'null' }] },
    on: { type: 'boolean' },
    tags: { type: 'array', items: integer },
    items: { type: 'array', items: { type: 'object', properties: { price: { type: 'number' } } } },
  }),
]);
const FORM = 'application/x-www-form-urlencoded';

test("text takes the schema's types, JSON keeps its own, and the path has the last word", async () => {
  const form = await read(
    router,
    'POST',
    '/007?on=True&tags=1',
    FORM,
    'items[0][price]=1.5&id=other&count=12345678901234567891',
  );
  expect(JSON.stringify(form.args)).toBe(
    '{"on":true,"tags":[1],"items":[{"price":1.5}],"id":"007","count":12345678901234567891}',
  );
  expect((await read(router, 'POST', '/a', FORM, '{"count":"5"}')).args).toEqual({ id: 'a', count: '5' });
  expect((await read(router, 'POST', '/a', 'application/json', '[1]')).args).toEqual({ id: 'a', body: [1] });
  const data = new FormData();
  data.set('count', '3');
  const posted = new Response(data);
  expect((await read(router, 'POST', '/a', posted.headers.get('content-type'), await posted.text())).args).toEqual({
    id: 'a',
    count: 3,
  });
});

test('what a client encodes comes back as it was', async () => {
  const text = fc.string({ unit: 'grapheme' });
  const values = fc.record({
    id: text.filter((id) => !/^\.{0,2}$/.test(id)),
    text,
    count: fc.integer(),
    on: fc.boolean(),
  });
  const property = fc.asyncProperty(values, async ({ id, ...rest }) => {
    const [path, fields] = [`/${encodeURIComponent(id)}`, `${new URLSearchParams(rest)}`];
    expect((await read(router, 'POST', `${path}?${fields}`)).args).toEqual({ id, ...rest });
    expect((await read(router, 'POST', path, FORM, fields)).args).toEqual({ id, ...rest });
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test.each([
  [FORM, 'a=1&'.repeat(2_000)],
  [FORM, `a${'[b]'.repeat(50)}=1`],
  [FORM, 'a[99999999]=1'],
  ['application/json', '['.repeat(100_000) + ']'.repeat(100_000)],
  ['multipart/form-data; boundary=x', 'nothing'],
])('a body past a limit, or malformed, is a 400: %#', async (type, body) => {
  expect((await read(router, 'POST', '/a', type, body)).problem.status).toBe(400);
});

test.each([
  [{ http: '/orders' }, 'a method and a whole URL'],
  [{ http: 'GET ftp://a.example/' }, 'must start with https://'],
  [{ http: 'GET https://192.0.2.1/' }, 'a host name'],
  [{ http: `GET ${HOST}/a?b=1` }, 'The query is read as arguments'],
  [{ http: `GET ${HOST}/{id}` }, 'with a colon'],
  [{ http: `POST ${HOST}/:idd` }, 'not among its parameters'],
  [{ http: `GET ${HOST}/first/:id` }, 'the same route'],
  [{ http: 'GET http://other.example:443/' }, 'both http and https'],
  [{ approves: 'frist' }, 'approves "frist"'],
])('tools.ts is refused for %j', (keys, message) => {
  const described = [
    tool('first', `GET ${HOST}/first/:name`, { name: {} }),
    { ...tool('second', undefined, { id: {} }), ...keys },
  ];
  expect(() =>
    toToolSpecs(described.map(({ name, ...rest }) => ({ name, keys: { ...rest, run: 'function' } }))),
  ).toThrow(message);
});
