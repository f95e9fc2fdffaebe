import type { Command } from 'commander';
import { type Diagnosis, diagnose } from '../../core/local/diagnosis.ts';
import { EXIT } from '../exit-status.ts';
import { print, printJson } from '../output.ts';

export default function doctor(command: Command): void {
  command.option('--json', 'print the diagnosis as JSON').action(async (options: { json?: boolean }) => {
    const checks = await diagnose();
    const ok = checks.every(({ status }) => status !== 'problem');
    process.exitCode = ok ? EXIT.ok : EXIT.usage;
    if (options.json) printJson({ ok, checks });
    else checks.forEach(printCheck);
    // An unanswered request to a frozen service would keep the process alive.
    if (!ok) process.stdout.write('', () => process.exit());
  });
}

function printCheck({ status, subject, message }: Diagnosis): void {
  const label = status.padEnd(9) + subject.padEnd(11);
  print(label + message.replaceAll('\n', `\n${' '.repeat(label.length)}`));
}
