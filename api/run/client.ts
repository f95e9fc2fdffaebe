import {
  Client,
  Connection,
  defaultGrpcRetryOptions,
  isGrpcServiceError,
  makeGrpcRetryInterceptor,
} from '@temporalio/client';
import type { TemporalConfig } from '../../core/local/config.ts';
import { messageOf } from '../../core/schemas/errors.ts';

type Interceptor = ReturnType<typeof makeGrpcRetryInterceptor>;
type Call = ReturnType<Parameters<Interceptor>[1]>;

const GRPC_CANCELLED = 1;

/** It connects on its first call. The caller closes `client.connection`. */
export function connectClient({ address, apiKey, tls, namespace }: TemporalConfig): Client {
  // Left to itself, the channel waits up to two minutes before it tries a server that was down.
  const channelArgs = { 'grpc.max_reconnect_backoff_ms': 2_000 };
  const connection = Connection.lazy({ address, apiKey, tls, channelArgs, interceptors: [retryUntilClosed()] });
  return new Client({ connection, namespace });
}

/** The server's own words, which the client wraps in a general message. */
export function detailOf(error: unknown): string {
  const { cause } = error as Error;
  return isGrpcServiceError(cause) ? cause.details : messageOf(error);
}

/** Temporal's own retries run from a timer, in which a channel that has closed meanwhile would throw uncaught. */
function retryUntilClosed(): Interceptor {
  const retry = makeGrpcRetryInterceptor(defaultGrpcRetryOptions());
  return (options, nextCall) =>
    retry(options, (callOptions) => {
      try {
        return nextCall(callOptions);
      } catch (error) {
        return cancelledCall((error as Error).message);
      }
    });
}

function cancelledCall(details: string): Call {
  const ignore = (): void => {};
  return {
    start: (metadata, listener) => {
      listener?.onReceiveMessage?.(null);
      listener?.onReceiveStatus?.({ code: GRPC_CANCELLED, details, metadata });
    },
    sendMessage: ignore,
    sendMessageWithContext: ignore,
    startRead: ignore,
    halfClose: ignore,
    cancelWithStatus: ignore,
    getPeer: () => 'none',
    getAuthContext: () => null,
  };
}
