import type { Api } from '../../schemas/model.ts';
import { messagesServer } from './anthropic/server.ts';
import { chatServer } from './chat/server.ts';
import { googleServer } from './google/server.ts';
import { responsesServer } from './responses/server.ts';
import type { ApiServer } from './server.ts';

export const API_SERVERS: Record<Api, ApiServer> = {
  'openai-chat': chatServer,
  'openai-responses': responsesServer,
  'anthropic-messages': messagesServer,
  'google-genai': googleServer,
};
