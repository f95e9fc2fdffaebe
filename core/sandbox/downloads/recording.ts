import { createReadStream } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { hashBytes, hashJson } from '../../util/hash.ts';

// A recording is a folder: a list of replies, and a file for the body of each, named by its request's key.

const LIST_FILE = 'recording.json';
/** Request headers that select among the replies at one address. */
const SELECTING_HEADERS = ['accept', 'accept-encoding', 'range', 'git-protocol'];

const replySchema = z.object({
  /** The method and the address. */
  request: z.string(),
  status: z.int(),
  headers: z.record(z.string(), z.union([z.string(), z.array(z.string())])),
});
export type Reply = z.infer<typeof replySchema>;

const recordingSchema = z.object({
  format: z.literal(1),
  /** Whether the verifier passed while it was recorded. */
  passed: z.boolean(),
  replies: z.record(z.string(), replySchema),
});
export type Recording = z.infer<typeof recordingSchema>;

/** A request that a verifier sent to its proxy. */
export interface Download {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export type Answer = (download: Download, response: ServerResponse) => Promise<void>;

export function keyOf({ method, url, headers, body }: Download): string {
  return hashJson([method, url.href, SELECTING_HEADERS.map((name) => headers[name] ?? ''), hashBytes(body)]);
}

export function describeDownload({ method, url }: Download): string {
  return `${method} ${url.origin}${url.pathname}`;
}

export function writeRecording(folder: string, recording: Recording): Promise<void> {
  return writeFile(join(folder, LIST_FILE), JSON.stringify(recording));
}

/** A client that hangs up is no error, but a body that cannot be read is. */
export async function sendReply(folder: string, key: string, reply: Reply, response: ServerResponse): Promise<void> {
  await pipeline(createReadStream(join(folder, key)), response.writeHead(reply.status, reply.headers)).catch(
    (error: NodeJS.ErrnoException) => {
      if (error.syscall === 'open' || error.syscall === 'read') throw error;
    },
  );
}

/** Answers from a recording. `missed` fills with the requests that it lacks. */
export async function openReplay(folder: string): Promise<{ passed: boolean; missed: string[]; answer: Answer }> {
  const { passed, replies } = recordingSchema.parse(JSON.parse(await readFile(join(folder, LIST_FILE), 'utf8')));
  const missed: string[] = [];
  async function answer(download: Download, response: ServerResponse): Promise<void> {
    const key = keyOf(download);
    const reply = replies[key];
    if (reply) return sendReply(folder, key, reply, response);
    missed.push(describeDownload(download));
    // Package managers try again after a server's error, but not after this status.
    response.writeHead(403).end('passk: This request was not recorded.\n');
  }
  return { passed, missed, answer };
}
