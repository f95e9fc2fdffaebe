import { APPROVAL_TOOL } from '../schemas/built-in-tools.ts';
import type { OpenToolSource } from './source.ts';

/** `request_approval`, which answers as the task's `approvals` says. */
export const openApprovals: OpenToolSource = async ({ task }) => {
  const approved = task.approvals === 'grant';
  return {
    builtIn: true,
    list: () => [APPROVAL_TOOL],
    call: async () => ({ outcome: 'ok', approved, result: JSON.stringify({ approved }) }),
  };
};
