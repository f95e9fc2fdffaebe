// The worker and the grader host exchange frames. A call's body is the trial, as JSON.

export const BUNDLE_FILE = 'grader.cjs';
export const SOURCE_MAP_FILE = 'grader.cjs.map';
export const PYTHON_FOLDER = 'python';

/** The keys that lead to a value in the trial, such as `['calls', 0, 'arguments']`. */
export type ValuePath = (string | number)[];

export interface Call {
  /** Holds the grader's files. */
  folder: string;
  file: string;
  function: string;
  /** Values that the trace does not show. A grader that reads one is stopped. */
  unseen: ValuePath[];
}

export type Ending =
  | { returned: unknown }
  /** `at` is the innermost `FILE:LINE` of the user's own code, where the stack has one. */
  | { threw: string; at?: string | null }
  | { read: ValuePath };

/** `isClean` says that the call left nothing behind that a later one could meet. */
export type Answer = Ending & { isClean: boolean };
