import qs from 'qs';
import { readNumber } from '../../schemas/exact-number.ts';
import { isObject, type Json, type JsonObject, tryParseShallowJson } from '../../schemas/json.ts';

const MAX_FIELDS = 1_000;
const MAX_FIELD_DEPTH = 20;
const FORM_LIMITS = { parameterLimit: MAX_FIELDS, arrayLimit: MAX_FIELDS, depth: MAX_FIELD_DEPTH };
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d{1,2})?$/;

/** A request that gives no arguments. The message says why. */
export class UnreadableRequest extends Error {
  override readonly name = 'UnreadableRequest';
}

/** A query or a form, with nested names such as `items[0][price]`. Every value is text. */
export function readFields(encoded: string): JsonObject {
  try {
    const options = { ...FORM_LIMITS, strictDepth: true, throwOnLimitExceeded: true, plainObjects: true };
    return structuredClone(qs.parse(encoded, options)) as JsonObject;
  } catch {
    throw new UnreadableRequest(`A query or a form may hold ${MAX_FIELDS} fields, ${MAX_FIELD_DEPTH} levels deep.`);
  }
}

/** A body as a form's `fields`, as `json`, or else as `text`. */
export async function readBody(
  type: string,
  bytes: Buffer,
): Promise<{ fields?: JsonObject; json?: Json; text?: string }> {
  if (bytes.length === 0) return {};
  if (/^multipart\/form-data/i.test(type)) return { fields: await readMultipart(type, bytes) };
  const text = new TextDecoder().decode(bytes);
  // curl and urllib call any body a form, and fetch calls it plain text, unless they are told its type.
  const json = /json/i.test(type) || /^\s*[{[]/.test(text) ? tryParseShallowJson(text) : undefined;
  if (json !== undefined) return { json };
  if (/json/i.test(type)) throw new UnreadableRequest('The body is not valid JSON, or nests too deep.');
  return /^application\/x-www-form-urlencoded/i.test(type) ? { fields: readFields(text) } : { text };
}

/** A file counts as its text. */
async function readMultipart(type: string, bytes: Buffer): Promise<JsonObject> {
  const form = await new Response(bytes, { headers: { 'content-type': type } }).formData().catch(() => {
    throw new UnreadableRequest('The body is not a valid multipart form.');
  });
  const fields = new URLSearchParams();
  for (const [name, value] of form) fields.append(name, typeof value === 'string' ? value : await value.text());
  return readFields(fields.toString());
}

/** Gives text from a path, a query or a form the type that the tool's schema asks for. What does not fit stays as it is. */
export function coerce(value: Json, schema: Json | undefined): Json {
  if (!isObject(schema)) return value;
  const choices = [schema, ...[schema.anyOf, schema.oneOf].flat().filter(isObject)];
  const choiceOf = (...types: string[]): JsonObject | undefined =>
    choices.find((choice) => typesOf(choice).some((type) => types.includes(type)));

  if (isObject(value)) {
    const { properties, additionalProperties } = choiceOf('object') ?? schema;
    const schemaOf = (name: string): Json | undefined =>
      isObject(properties) && Object.hasOwn(properties, name) ? properties[name] : additionalProperties;
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, coerce(item, schemaOf(name))]));
  }
  if (typeof value === 'string') {
    if (choiceOf('string')) return value;
    if (choiceOf('number', 'integer') && NUMBER.test(value)) return readNumber(value);
    if (choiceOf('boolean') && /^(true|false)$/i.test(value)) return value.toLowerCase() === 'true';
    if (choiceOf('null') && value === '') return null;
  }
  const list = choiceOf('array');
  return list ? [value].flat().map((item) => coerce(item, list.items)) : value;
}

function typesOf(schema: JsonObject): string[] {
  if (schema.type !== undefined) return [schema.type].flat().map(String);
  return [schema.enum ?? schema.const ?? []].flat().map((allowed) => typeof allowed);
}
