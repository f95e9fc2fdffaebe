import { openApprovals } from './approvals.ts';
import { openRecording } from './recording.ts';
import { openServiceTools } from './service-tools.ts';
import type { OpenToolSource } from './source.ts';
import { openSuiteTools } from './suite-tools.ts';
import { openWorkspaceTools } from './workspace-tools.ts';

/** Every source of tools. The first one that lists a tool answers its calls. */
export const TOOL_SOURCES: readonly OpenToolSource[] = [
  openApprovals,
  openRecording,
  openServiceTools,
  openSuiteTools,
  openWorkspaceTools,
];
