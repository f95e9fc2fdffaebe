import type { HistoryMessage } from '../../schemas/conversation.ts';
import type { Version } from '../../schemas/suite.ts';
import type { AgentContext } from '../types.ts';
import type { Gateway } from './gateway/gateway.ts';

/** For the answer and for the log alike. */
export const MAX_OUTPUT_BYTES = 256 * 1024;
/** How Python, Node, npm and the shell report a program that they cannot load. The shell also exits with 126 or 127. */
export const LOAD_ERROR =
  /^(ModuleNotFound|Import|Indentation)Error\b|^SyntaxError(?!.*JSON)|No module named|can't open file|cannot open \S+: No such file|Cannot find (module|package)|ERR_UNKNOWN_FILE_EXTENSION|^npm (error|ERR!) (Missing script|enoent)/m;

export interface DriverContext extends AgentContext {
  gateway: Pick<Gateway, 'wasContacted' | 'lastReply'>;
  env: Record<string, string>;
  attachments: { path: string }[];
  /** Hides the version's credentials in the agent's output. */
  masked(output: Buffer): Buffer;
}

export interface TurnFailure {
  /** Completes a sentence about the agent, as in "exited with status 1". */
  failure: string;
  /** What to correct, where the failure shows that the version is set up wrongly. */
  advice?: string;
}

/** How user turns reach an agent of the user's own: by running its command, or by a request to its server. */
export interface Driver {
  /** Runs off the clock, before the first turn. */
  start?(): Promise<TurnFailure | undefined>;
  /** `earlier` is the conversation before this turn, starting with the task's history. */
  takeTurn(text: string, earlier: readonly HistoryMessage[]): Promise<{ answer: string } | TurnFailure>;
  log(): Promise<Buffer>;
}

export function runsInAgentFolder({ workdir, serve }: Version): boolean {
  return workdir === undefined ? serve !== undefined : workdir === 'agent';
}
