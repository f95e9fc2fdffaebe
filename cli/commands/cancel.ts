import type { Command } from 'commander';
import { cancelRun, defineHalt } from '../../api/run/halt.ts';

export default function cancel(command: Command): void {
  defineHalt(command, cancelRun);
}
