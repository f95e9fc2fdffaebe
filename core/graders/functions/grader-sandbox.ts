import { readFile } from 'node:fs/promises';
import type { Duplex } from 'node:stream';
import { z } from 'zod';
import { type Call, PYTHON_FOLDER } from '../../../sandbox-images/graders/protocol.ts';
import { encodeFrame, frameParser } from '../../../sandbox-images/supervisor/frames.ts';
import { packagePath } from '../../package-path.ts';
import type { Engine, Sandbox } from '../../sandbox/types.ts';
import { AgentStop, Fault } from '../../schemas/errors.ts';
import type { FileEntry, ReadBlob } from '../../schemas/files.ts';
import { DEFAULT_GRADER_SECONDS, GRADER_MEMORY_MB, type GraderSpec } from '../../schemas/graders.ts';
import { jsonSchema } from '../../schemas/json.ts';
import type { Run } from '../../schemas/run.ts';
import { unpackFiles } from '../../util/archive.ts';
import { within } from '../../util/deadline.ts';
import type { GraderArgument } from './argument.ts';

const MAX_ANSWER_BYTES = 2 ** 20;
const OUT_OF_MEMORY = `used more than ${GRADER_MEMORY_MB} MB of memory`;

const endingSchema = z.union([
  z.object({ threw: z.string(), at: z.string().nullish() }),
  z.object({ read: z.array(z.union([z.string(), z.int()])) }),
  z.object({ returned: jsonSchema }),
]);
const answerSchema = endingSchema.and(z.object({ isClean: z.boolean() }));

/** How one call of a grader ended. `broke` completes the sentence "The grader …". */
export type GraderEnding = z.infer<typeof endingSchema> | { broke: string };

export type GraderEngine = Pick<Engine, 'start' | 'runtimeImage'>;
export type GradedRun = Pick<Run, 'run_id' | 'runtime'>;

/** A sandbox of the default image that calls graders, one at a time. No agent ever runs in it. */
export class GraderSandbox {
  /** False once a call has left something behind, or the host has ended. */
  isReusable = true;
  readonly #sandbox: Sandbox;
  readonly #connection: Duplex;
  readonly #installed = new Set<string>();
  #waiting: { resolve(ending: GraderEnding): void; reject(error: unknown): void } | undefined;

  static async open(engine: GraderEngine, { run_id: runId, runtime }: GradedRun): Promise<GraderSandbox> {
    const image = runtime?.image ?? (await engine.runtimeImage());
    const { signal } = new AbortController();
    const sandbox = await engine.start({ runId, image, runtime, settings: { memory_mb: GRADER_MEMORY_MB }, signal });
    try {
      let onConnection: (connection: Duplex) => void = () => {};
      const connected = new Promise<Duplex>((resolve) => {
        onConnection = resolve;
      });
      const ended = runHost(sandbox, await sandbox.listen(onConnection));
      const first = await Promise.race([connected, ended]);
      if (!('broke' in first)) return new GraderSandbox(sandbox, first, ended);
      throw new Fault(`Before any grader ran, their host ${first.broke}`, { source: 'sandbox', remedy: 'retry' });
    } catch (error) {
      await sandbox[Symbol.asyncDispose]();
      throw error;
    }
  }

  private constructor(sandbox: Sandbox, connection: Duplex, ended: Promise<GraderEnding>) {
    this.#sandbox = sandbox;
    this.#connection = connection;
    ended
      .finally(() => this.close())
      .then(
        (ending) => this.#waiting?.resolve(ending),
        (error) => this.#waiting?.reject(error),
      );
    const parse = frameParser(MAX_ANSWER_BYTES, (answer) => {
      const { isClean, ...ending } = answerSchema.parse(answer);
      this.isReusable &&= isClean;
      this.#waiting?.resolve(ending);
    });
    connection.on('data', (data: Buffer) => {
      try {
        parse(data);
      } catch {
        this.isReusable = false;
        this.#waiting?.resolve({ broke: 'gave an answer that is malformed or over 1 MB' });
      }
    });
    // A connection is lost only with its host, and `ended` says why.
    connection.on('error', () => {});
  }

  /** Rejects with a Fault where the sandbox broke through no fault of the grader. */
  async call(spec: GraderSpec, { json, unseen }: GraderArgument, readBlob: ReadBlob): Promise<GraderEnding> {
    await this.#install(spec.archive, readBlob);
    if (!this.isReusable) throw new Fault("The graders' sandbox ended", { source: 'sandbox', remedy: 'retry' });
    const folder = `${this.#sandbox.paths.workspace}/${spec.archive}`;
    const call: Call = { folder, file: spec.file, function: spec.function, unseen };
    const seconds = spec.timeout_seconds ?? DEFAULT_GRADER_SECONDS;
    const answer = new Promise<GraderEnding>((resolve, reject) => {
      this.#waiting = { resolve, reject };
    });
    this.#connection.write(encodeFrame(call, Buffer.from(json)));
    const ending = await within(seconds * 1000, answer);
    this.#waiting = undefined;
    if (ending) return ending;
    this.isReusable = false;
    return { broke: `did not return within ${seconds} s (timeout_seconds)` };
  }

  async close(): Promise<void> {
    this.isReusable = false;
    await this.#sandbox[Symbol.asyncDispose]();
  }

  /** The files belong to another user than the one that runs them, so no grader can change them. */
  async #install(archive: string, readBlob: ReadBlob): Promise<void> {
    if (this.#installed.has(archive)) return;
    const entries = await unpackFiles({ archive }, readBlob);
    const placed = entries.map((entry) => ({ ...entry, path: `${archive}/${entry.path}` }));
    await this.#sandbox.putFiles('workspace', placed);
    this.#installed.add(archive);
  }
}

/** Resolves, with the reason, when the host has ended. */
async function runHost(sandbox: Sandbox, port: number): Promise<{ broke: string }> {
  const built = (path: string): Promise<Buffer> => readFile(packagePath(`dist/graders/${path}`));
  const python = [`${PYTHON_FOLDER}/host.py`, `${PYTHON_FOLDER}/passk.py`].map(
    async (path): Promise<FileEntry> => ({ type: 'file', path, data: await built(path), executable: false }),
  );
  await sandbox.putFiles('workspace', await Promise.all(python));
  const command = { node: String(await built('host.cjs')), args: [String(port)] };
  try {
    const { exitCode, stderr } = await sandbox.exec({ command, as: 'verifier', maxOutputBytes: 10_000 });
    if (stderr.includes('heap out of memory')) return { broke: OUT_OF_MEMORY };
    return { broke: `ended its process with status ${exitCode}` };
  } catch (error) {
    // A sandbox blames its commands for a full disk or memory, and here those are the grader.
    if (!(error instanceof AgentStop)) throw error;
    return { broke: error.reason === 'out_of_memory' ? OUT_OF_MEMORY : 'broke its sandbox' };
  }
}
