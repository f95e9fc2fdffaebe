import type { JsonObject } from '../schemas/json.ts';
import { REASONING_FIELDS } from './apis/chat/message.ts';
import { asCount, asObject, asObjects, asText, type Written } from './apis/wire.ts';
import type { RequestRefused } from './types.ts';

/** A change to a request body that gets round a provider's refusal. */
export interface Adaptation {
  /** The top-level field that it changes. */
  field: string;
  /** Completes the sentence "MODEL refused a request, so passk …". */
  note: string;
  /** Whether the refusal was about the model, so that later requests need the same change. */
  lasting: boolean;
  /** Returns undefined if the body needs no change. */
  apply(body: Written): Written | undefined;
}

const LIMIT_FIELDS = ['max_tokens', 'max_completion_tokens', 'max_output_tokens'];
/** A lower number in a refusal is not an output limit, and a lower limit leaves no room for a reply. */
const MIN_OUTPUT_TOKENS = 256;

/** Fields that tune a reply, and that a request still makes sense without. */
const OPTIONAL_FIELDS = [
  ...['temperature', 'top_p', 'top_k', 'seed', 'presence_penalty', 'frequency_penalty', 'logit_bias', 'logprobs'],
  ...['top_logprobs', 'stop', 'stop_sequences', 'parallel_tool_calls', 'stream_options', 'verbosity', 'service_tier'],
  ...['store', 'include', 'prompt_cache_key', 'prompt_cache_retention', 'context_management'],
];
const EFFORT_FIELDS = ['reasoning_effort', 'reasoning', 'thinking'];
/** These are also ordinary words, so a refusal names them only by quoting them. */
const PLAIN_WORDS = ['stop', 'store', 'include'];

/** The changes that might help, most likely first. The caller tries the first that changes the body. */
export function adaptationsFor({ kind, message }: RequestRefused, body: Written): Adaptation[] {
  if (kind === 'signed_reasoning') return [withoutReasoning(false)];
  if (kind === 'output_limit' || kind === 'context_too_long') return lowerLimit(message, body, kind === 'output_limit');
  if (kind !== 'other') return [];

  const positionOf = (field: string): number =>
    message.search(new RegExp(PLAIN_WORDS.includes(field) ? `['"\`]${field}['"\`]` : `\\b${field}\\b`, 'i'));
  const named = OPTIONAL_FIELDS.filter((field) => positionOf(field) >= 0).sort((a, b) => positionOf(a) - positionOf(b));
  const namesHistory = /reasoning_(content|details)|messages.{0,120}\breasoning\b/.test(message);
  return [
    ...(/tool[_ ]choice|forc\w+ tool/i.test(message) ? [UNFORCED_TOOL_CHOICE] : []),
    ...(/max_completion_tokens/.test(message) ? renameLimit(body) : []),
    ...named.map((field) => withoutField(field, body, message)),
    ...(namesHistory ? [withoutReasoning(true)] : []),
    ...(/effort/i.test(message) ? [WITHOUT_OUTPUT_EFFORT] : []),
    ...(/effort|reasoning|think/i.test(message)
      ? EFFORT_FIELDS.map((field) => withoutField(field, body, message))
      : []),
  ];
}

/** Unless the refusal is about the field as such, the model may still accept other values. */
function withoutField(field: string, refused: Written, message: string): Adaptation {
  const anyValue = /deprecated|(unsupported|unknown|unrecognized) (parameter|field|request)/i.test(message);
  const value = JSON.stringify(refused[field]);
  const isRefused = (body: Written): boolean =>
    body[field] !== undefined && (anyValue || JSON.stringify(body[field]) === value);
  return {
    field,
    note: `left out ${field}`,
    lasting: true,
    apply: (body) => (isRefused(body) ? { ...body, [field]: undefined } : undefined),
  };
}

const WITHOUT_OUTPUT_EFFORT: Adaptation = {
  field: 'output_config',
  note: 'left out output_config.effort',
  lasting: true,
  apply(body) {
    const { effort, ...rest } = asObject(body.output_config);
    return effort ? { ...body, output_config: Object.keys(rest).length > 0 ? rest : undefined } : undefined;
  },
};

const UNFORCED_TOOL_CHOICE: Adaptation = {
  field: 'tool_choice',
  note: 'left out the forced tool_choice',
  lasting: true,
  apply(body) {
    const { type = asText(body.tool_choice), disable_parallel_tool_use } = asObject(body.tool_choice);
    if (type === '' || type === 'auto' || type === 'none') return undefined;
    return {
      ...body,
      tool_choice: disable_parallel_tool_use ? { type: 'auto', disable_parallel_tool_use } : undefined,
    };
  },
};

function renameLimit(refused: Written): Adaptation[] {
  const [field, other] = refused.max_tokens
    ? ['max_tokens', 'max_completion_tokens']
    : ['max_completion_tokens', 'max_tokens'];
  const apply = (body: Written): Written | undefined =>
    body[field] ? { ...body, [field]: undefined, [other]: body[field] } : undefined;
  return [{ field, note: `sent ${field} as ${other}`, lasting: true, apply }];
}

/** Lowers the output limit to the model's maximum, or to what the input leaves of the context. */
function lowerLimit(message: string, refused: Written, mayNameMaximum: boolean): Adaptation[] {
  const field = LIMIT_FIELDS.find((name) => refused[name]);
  if (!field) return [];
  const room = roomLeftIn(message);
  const lower = (message.match(/\b\d+\b/g) ?? []).map(Number).filter((count) => count < Number(refused[field]));
  const limit = room ?? (mayNameMaximum ? Math.max(...lower) : 0);
  if (limit < MIN_OUTPUT_TOKENS) return [];
  const apply = (body: Written): Written | undefined =>
    (asCount(body[field]) ?? 0) > limit ? { ...body, [field]: limit } : undefined;
  return [{ field, note: `lowered ${field} to ${limit}`, lasting: room === undefined, apply }];
}

/** Reads the wordings of Anthropic, OpenAI and vLLM. */
function roomLeftIn(message: string): number | undefined {
  const { input, context } =
    /(?<input>\d+) \+ \d+ > (?<context>\d+)/.exec(message)?.groups ??
    /context length is (?<context>\d+).*?(?<input>\d+) (input tokens|in the messages|of text input)/s.exec(message)
      ?.groups ??
    {};
  return input && context ? Number(context) - Number(input) : undefined;
}

/** Removes the reasoning of earlier replies from a conversation in any of the three APIs. */
function withoutReasoning(lasting: boolean): Adaptation {
  const isReasoning = (block: unknown): boolean =>
    /^(thinking|redacted_thinking|reasoning)$/.test(asText(asObject(block).type));
  const strip = (message: JsonObject): Written => {
    const kept: Written = Object.fromEntries(
      Object.entries(message).filter(([name]) => !REASONING_FIELDS.includes(name)),
    );
    if (Array.isArray(message.content)) kept.content = message.content.filter((block) => !isReasoning(block));
    if (message.tool_calls)
      kept.tool_calls = asObjects(message.tool_calls).map(({ extra_content: _signature, ...call }) => call);
    // Responses refuses an item with an id unless the reasoning item that preceded it is there too.
    if (/^(message|function_call)$/.test(asText(message.type))) delete kept.id;
    return kept;
  };
  return {
    field: 'messages',
    note: 'left out the reasoning of earlier replies',
    lasting,
    apply(body) {
      const field = Array.isArray(body.input) ? 'input' : 'messages';
      const items = asObjects(body[field])
        .filter((item) => !isReasoning(item))
        .map(strip);
      const kept = items.filter(({ content }) => !Array.isArray(content) || content.length > 0);
      return JSON.stringify(kept) === JSON.stringify(body[field]) ? undefined : { ...body, [field]: kept };
    },
  };
}
