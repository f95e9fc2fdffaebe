import { isObject, type JsonObject } from '../../../schemas/json.ts';
import { type MeteredReply, type ModelRequest, textOf } from '../../../schemas/model.ts';
import type { ApiServer } from '../server.ts';
import {
  type ApiError,
  asNumber,
  asStrings,
  asText,
  effortOfBudget,
  newId,
  type OnLoss,
  readParameters,
  readToolChoice,
  type Written,
} from '../wire.ts';
import { readContents, readUserPart, writeModelParts } from './contents.ts';
import { fieldsOf, listOf, toJsonSchema } from './fields.ts';

/** Google's `generateContent`. The gateway has put the model, which this API names in the path, into the body. */
export const googleServer: ApiServer = {
  readRequest,
  writeReply,
  // Each event of a stream has the form of a whole reply.
  splitReply: (reply) => [reply],
  writeError,
  errorEvent: writeError,
  // The Python client reads an event stream's comment as JSON.
  keepAlive: '\n',
  writeTokenCount: (totalTokens) => ({ totalTokens }),
};

const FINISH_REASONS = { stop: 'STOP', tool_calls: 'STOP', length: 'MAX_TOKENS', refusal: 'SAFETY' };
const ERROR_STATUSES: Record<number, string> = { 404: 'NOT_FOUND', 429: 'RESOURCE_EXHAUSTED' };

function readRequest(written: JsonObject, onLoss: OnLoss): ModelRequest {
  // A request for a token count may wrap a whole request.
  const body = fieldsOf(fieldsOf(written).generateContentRequest ?? written);
  const config = fieldsOf(body.generationConfig);
  const schema = config.responseJsonSchema ?? (config.responseSchema && toJsonSchema(config.responseSchema));
  const instructions = listOf(fieldsOf(body.systemInstruction).parts).map((part) => readUserPart(part, onLoss));
  if (config.responseMimeType === 'application/json' && !schema) {
    instructions.push({ type: 'text', text: 'Reply with JSON and nothing else.' });
  }
  if ((asNumber(config.candidateCount) ?? 1) > 1) onLoss('the field "candidateCount"');

  const calling = fieldsOf(fieldsOf(body.toolConfig).functionCallingConfig);
  const mode = asText(calling.mode).toLowerCase();
  const allowed = asStrings(calling.allowedFunctionNames);
  const tools = listOf(body.tools).flatMap((tool) => readTools(tool, onLoss));
  return {
    system: textOf(instructions) || undefined,
    messages: readContents(body.contents, onLoss),
    tools: allowed ? tools.filter(({ name }) => allowed.includes(name)) : tools,
    tool_choice: readToolChoice(mode === 'any' ? 'required' : mode, ''),
    temperature: asNumber(config.temperature),
    seed: asNumber(config.seed),
    max_output_tokens: asNumber(config.maxOutputTokens),
    reasoning_effort: readEffort(fieldsOf(config.thinkingConfig)),
    stop_sequences: asStrings(config.stopSequences),
    output_schema: isObject(schema) ? schema : undefined,
  };
}

/** A budget of 0 turns thinking off, and one of -1 leaves it to the model. */
function readEffort({ thinkingLevel, thinkingBudget }: JsonObject): string | undefined {
  const level = asText(thinkingLevel).toLowerCase();
  if (/^(minimal|low|medium|high)$/.test(level)) return level;
  const budget = asNumber(thinkingBudget) ?? -1;
  if (budget < 0) return undefined;
  return budget === 0 ? 'none' : effortOfBudget(budget);
}

function readTools({ functionDeclarations, ...others }: JsonObject, onLoss: OnLoss): ModelRequest['tools'] {
  for (const [name, value] of Object.entries(others)) if (value) onLoss(`the tool ${name}`);
  return listOf(functionDeclarations).map(({ name, description, parameters, parametersJsonSchema }) => ({
    name: asText(name),
    description: asText(description),
    parameters: readParameters(parametersJsonSchema ?? (parameters && toJsonSchema(parameters))),
  }));
}

function writeReply({ reply, usage }: MeteredReply, request: JsonObject): Written {
  const { includeThoughts } = fieldsOf(fieldsOf(fieldsOf(request).generationConfig).thinkingConfig);
  const content = { role: 'model', parts: writeModelParts(reply.parts, includeThoughts === true) };
  return {
    candidates: [{ index: 0, content, finishReason: FINISH_REASONS[reply.finish] }],
    usageMetadata: usage
      ? {
          promptTokenCount: usage.input,
          cachedContentTokenCount: usage.cache_read,
          candidatesTokenCount: usage.output - usage.reasoning,
          thoughtsTokenCount: usage.reasoning,
          totalTokenCount: usage.input + usage.output,
        }
      : undefined,
    modelVersion: request.model,
    responseId: newId(''),
  };
}

function writeError({ status, message }: ApiError): Written {
  const name = ERROR_STATUSES[status] ?? (status < 500 ? 'INVALID_ARGUMENT' : 'INTERNAL');
  return { error: { code: status, message, status: name } };
}
