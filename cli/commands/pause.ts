import type { Command } from 'commander';
import { defineHalt, pauseRun } from '../../api/run/halt.ts';

export default function pause(command: Command): void {
  defineHalt(command, pauseRun);
}
