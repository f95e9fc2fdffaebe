import type { Moment } from '../../api.ts';

/** A step of one trial, after whatever was said since the step before. */
export type Turn = Moment[];

interface Difference {
  words: string;
  /** The agents did different things, rather than were told, or worded, the same thing differently. */
  inAction: boolean;
}

export interface AlignedStep {
  step: number;
  left: Turn | undefined;
  right: Turn | undefined;
  difference: Difference | null;
}

export function alignSteps(leftMoments: Moment[], rightMoments: Moment[]): AlignedStep[] {
  const [lefts, rights] = [turnsOf(leftMoments), turnsOf(rightMoments)];
  return Array.from({ length: Math.max(lefts.length, rights.length) }, (_, index) => {
    const [left, right] = [lefts[index], rights[index]];
    return {
      step: index + 1,
      left,
      right,
      difference: differenceOf(left?.at(-1), right?.at(-1)) ?? promptDifference(left, right),
    };
  });
}

/** Results and wording vary for idle reasons, such as a timestamp, so they count only where no action differs. */
export function partingOf(steps: AlignedStep[]): AlignedStep | undefined {
  return steps.find(({ difference }) => difference?.inAction) ?? steps.find(({ difference }) => difference);
}

function turnsOf(moments: Moment[]): Turn[] {
  const turns: Turn[] = [];
  let turn: Turn = [];
  for (const moment of moments) {
    turn.push(moment);
    if (moment.step === null) continue;
    turns.push(turn);
    turn = [];
  }
  return turn.length > 0 ? [...turns, turn] : turns;
}

function promptDifference(left: Turn = [], right: Turn = []): Difference | null {
  const told = (turn: Turn): string =>
    JSON.stringify(turn.filter(({ kind }) => kind === 'system' || kind === 'user').map(({ text }) => text));
  return told(left) === told(right) ? null : { words: 'the same step, after different prompts', inAction: false };
}

function differenceOf(left: Moment | undefined, right: Moment | undefined): Difference | null {
  const action = (words: string): Difference => ({ words, inAction: true });
  if (left?.step == null || right?.step == null) return left?.step === right?.step ? null : action('only one went on');
  if (!left.call && !right.call)
    return left.text === right.text ? null : { words: 'different replies', inAction: false };
  if (!left.call || !right.call) return action('one called a tool, the other replied');
  if (left.call.tool !== right.call.tool) return action('different tools');
  if (left.call.arguments_hash !== right.call.arguments_hash) return action('different arguments');
  return left.call.result === right.call.result ? null : { words: 'different results', inAction: false };
}
