import { diffArrays } from 'diff';
import type { Call, FileChange, Moment } from '../../api.ts';

/** A step of one trial, after whatever was said since the step before. */
export type Turn = Moment[];

interface Difference {
  words: string;
  /** The agents did different things, rather than were told, or worded, the same thing differently. */
  inAction: boolean;
}

interface Pair {
  left: Turn | undefined;
  right: Turn | undefined;
}

export interface AlignedStep extends Pair {
  difference: Difference | null;
}

/** Past this, two trials have too little in common to be worth the time, and their steps are left unpaired. */
const MAX_EDITS = 2_000;

const actionOf = (call: Call): string => [call, ...call.requests].map((each) => each.tool + each.arguments_hash).join();
const toolOf = (turn: Turn): string => turn.at(-1)?.call?.tool ?? (turn.at(-1)?.step === null ? ' end' : ' reply');

/** What makes two steps a pair: first the same call, and among the steps that this leaves, the same tool. */
const LIKENESSES = [
  (turn: Turn): string => {
    const call = turn.at(-1)?.call;
    return call ? actionOf(call) : toolOf(turn);
  },
  toolOf,
];

/** Lines up two trials as a diff does, so that a step more on one side leaves the later steps paired. */
export function alignSteps(leftMoments: Moment[], rightMoments: Moment[]): AlignedStep[] {
  return paired(turnsOf(leftMoments), turnsOf(rightMoments), LIKENESSES).map((pair) => ({
    ...pair,
    difference: differenceOf(pair),
  }));
}

function paired(lefts: Turn[], rights: Turn[], [keyOf, ...looser]: typeof LIKENESSES): Pair[] {
  if (!keyOf || lefts.length === 0 || rights.length === 0) {
    return [
      ...lefts.map((left) => ({ left, right: undefined })),
      ...rights.map((right) => ({ left: undefined, right })),
    ];
  }
  const pairs: Pair[] = [];
  const [done, next] = [
    { left: 0, right: 0 },
    { left: 0, right: 0 },
  ];
  for (const { added, removed, count } of diffArrays(lefts.map(keyOf), rights.map(keyOf), {
    maxEditLength: MAX_EDITS,
  }) ?? []) {
    if (removed) next.left += count;
    else if (added) next.right += count;
    else {
      pairs.push(...paired(lefts.slice(done.left, next.left), rights.slice(done.right, next.right), looser));
      for (let step = 0; step < count; step++) pairs.push({ left: lefts[next.left++], right: rights[next.right++] });
      Object.assign(done, next);
    }
  }
  return [...pairs, ...paired(lefts.slice(done.left), rights.slice(done.right), looser)];
}

/** What comes before the first step is a turn of its own, so that the prompts stay side by side. */
function turnsOf(moments: Moment[]): Turn[] {
  const turns: Turn[] = [];
  let turn: Turn = [];
  for (const moment of moments) {
    const opens = turns.length === 0 && turn.length > 0 && moment.step !== null;
    if (opens) turns.push(turn.splice(0));
    turn.push(moment);
    if (moment.step === null) continue;
    turns.push(turn);
    turn = [];
  }
  return turn.length > 0 ? [...turns, turn] : turns;
}

function differenceOf({ left, right }: Pair): Difference | null {
  const [one, other] = [left?.at(-1), right?.at(-1)];
  if (!left || !right || !one || !other) {
    return { words: `only on the ${one ? 'left' : 'right'}`, inAction: (one ?? other)?.step !== null };
  }
  if (one.call && other.call && actionOf(one.call) !== actionOf(other.call)) {
    const words = one.call.arguments_hash === other.call.arguments_hash ? 'different requests' : 'different arguments';
    return { words, inAction: true };
  }
  const told = (turn: Turn): string =>
    JSON.stringify(turn.filter(({ kind }) => kind === 'system' || kind === 'user').map(({ text }) => text));
  const words = [
    told(left) !== told(right) && 'different prompts',
    one.call?.result !== other.call?.result && 'different results',
    one.kind === 'reply' && one.text !== other.text && 'different replies',
  ].filter(Boolean);
  return words.length > 0 ? { words: words.join(', '), inAction: false } : null;
}

/** The files that two trials left in different states, each as a change from the left one's to the right one's. */
export function filesThatDiffer(lefts: FileChange[], rights: FileChange[]): FileChange[] {
  const [leftOf, rightOf] = [lefts, rights].map((files) => new Map(files.map((file) => [file.path, file])));
  const either = new Map([...lefts, ...rights].map((file) => [file.path, file]));
  return [...either.values()].flatMap((file): FileChange[] => {
    const [left, right] = [leftOf?.get(file.path), rightOf?.get(file.path)];
    // A trial that did not touch a file left it as the other one found it.
    const [before, after] = [left ? left.after : file.before, right ? right.after : file.before];
    if (left && right && before === after && left.bytes === right.bytes && left.image === right.image) return [];
    const lacks = (side: FileChange | undefined): boolean =>
      side ? side.change === 'deleted' : file.change === 'added';
    const change = lacks(left) ? 'added' : lacks(right) ? 'deleted' : 'modified';
    const remarks = left && right ? [] : [`Only the trial on the ${left ? 'left' : 'right'} changed it.`];
    return [{ ...file, change, before, after, remarks }];
  });
}
