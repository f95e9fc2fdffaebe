import type { Command } from 'commander';
import { diagnose } from '../../core/local/diagnosis.ts';
import { printable } from '../../core/util/text.ts';
import { EXIT } from '../exit-status.ts';
import { printJson } from '../output.ts';

export default function doctor(command: Command): void {
  command.option('--json', 'print the diagnosis as JSON').action(async (options: { json?: boolean }) => {
    const checks = await diagnose();
    const ok = checks.every(({ status }) => status !== 'problem');
    process.exitCode = ok ? EXIT.ok : EXIT.usage;
    if (options.json) return printJson({ ok, checks });
    for (const { status, subject, message } of checks) {
      const label = status.padEnd(9) + subject.padEnd(11);
      console.log(label + printable(message).replaceAll('\n', `\n${' '.repeat(label.length)}`));
    }
  });
}
