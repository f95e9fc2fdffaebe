import { pick, stringOf } from '../loose.ts';
import type { Span } from './span.ts';

export type SpanKind = 'model' | 'tool' | 'embedding' | 'agent' | 'other';

/** Where the AI SDK, OpenInference, the GenAI conventions and OpenLLMetry say what a span is. */
const KIND_KEYS = ['ai.operationId', 'openinference.span.kind', 'gen_ai.operation.name', 'traceloop.span.kind'];
const KINDS: [RegExp, SpanKind][] = [
  [/^(tool|execute_tool|ai\.toolCall)$/i, 'tool'],
  [
    /^(llm|chat(_model)?|(a|text_|chat[._])?completions?|a?responses|generate_content|ai\.\w+\.do(Generate|Stream))$/i,
    'model',
  ],
  [/^(embeddings?|ai\.\w+\.doEmbed)$/i, 'embedding'],
  [/^(agent|chain|workflow|invoke_(agent|workflow)|ai\.(generate|stream)\w+)$/i, 'agent'],
];
export const TOOL_NAME_KEYS = ['gen_ai.tool.name', 'ai.toolCall.name', 'tool.name'];
export const MODEL_KEYS = ['gen_ai.response.model', 'gen_ai.request.model', 'llm.model_name', 'ai.model.id'];

/** Google ADK adds a span of this tool that sums up calls which ran side by side. */
const MERGED_TOOLS = '(merged tools)';

/** The tools that a span names, by any convention. */
export function toolsNamedBy({ attributes, events, name = '' }: Span): string[] {
  const named = [attributes, ...events.map(({ fields }) => fields)]
    .flatMap((fields) => Object.entries(fields))
    .flatMap(([key, value]) => (/(^|[._])tool[._]?name$/i.test(key) ? (stringOf(value) ?? []) : []));
  return [...named, ...(/^tools\/call (\S+)$/.exec(name)?.slice(1) ?? [])].filter((tool) => tool !== MERGED_TOOLS);
}

export function kindOf(span: Span): SpanKind {
  if (span.attributes['gen_ai.tool.name'] === MERGED_TOOLS) return 'other';
  const labels = KIND_KEYS.flatMap((key) => stringOf(span.attributes[key]) ?? []);
  if (labels.length > 0) return kindNamed(labels) ?? 'other';
  return kindNamed(span.name?.match(/^(ai\.\S+|execute_tool)/g) ?? []) ?? kindByAttributes(span);
}

function kindNamed(labels: readonly string[]): SpanKind | undefined {
  return labels.flatMap((label) => KINDS.find(([pattern]) => pattern.test(label))?.[1] ?? [])[0];
}

function kindByAttributes({ attributes }: Span): SpanKind {
  if (pick(attributes, ...TOOL_NAME_KEYS) !== undefined) return 'tool';
  const model = pick(attributes, ...MODEL_KEYS);
  const holdsReply = Object.keys(attributes).some((key) => /^gen_ai\.(completion|output)/.test(key));
  if (model === undefined && !holdsReply) return 'other';
  return /embed/i.test(`${model} ${attributes['llm.request.type']}`) ? 'embedding' : 'model';
}
