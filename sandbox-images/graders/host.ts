import { connect } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { encodeFrame, frameParser } from '../supervisor/frames.ts';
import { callJavaScript, thrown } from './javascript.ts';
import { sharedState } from './leftovers.ts';
import type { Answer, Call, Ending } from './protocol.ts';
import { type CallPython, startPython } from './python.ts';

// The process that calls users' graders, one call at a time, in a sandbox that no agent has used.

let python: Promise<CallPython> | undefined;
let onStrayError: ((error: unknown) => void) | undefined;

async function answer(call: Call, json: string): Promise<Answer> {
  const isPython = call.file.endsWith('.py');
  if (isPython) python ??= startPython();
  const callGrader = (isPython && (await python)) || callJavaScript;
  const before = sharedState();
  let stray: Ending | undefined;
  const ending = await new Promise<Ending>((resolve, reject) => {
    onStrayError = (error) => {
      stray ??= thrown(error, call);
      resolve(stray);
    };
    callGrader(call, json).then(resolve, reject);
  });
  // Node reports a rejection that nobody handled, and closes what the grader has closed, by the end of the next turn.
  await nextTurn();
  await nextTurn();
  onStrayError = undefined;
  return { ...(stray ?? ending), isClean: !stray && sharedState() === before };
}

process.on('uncaughtException', (error) => {
  if (onStrayError) return onStrayError(error);
  console.error(error);
  process.exit(1);
});

const socket = connect({ host: '127.0.0.1', port: Number(process.argv[1]), noDelay: true });
socket.on(
  'data',
  frameParser(Number.POSITIVE_INFINITY, async (call, body) => {
    socket.write(encodeFrame(await answer(call as Call, body.toString())));
  }),
);
socket.on('close', () => process.exit(0));
