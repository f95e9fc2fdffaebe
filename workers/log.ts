import { printable } from '../core/util/text.ts';

export type Log = (level: 'info' | 'warn' | 'error', message: string, fields?: Record<string, unknown>) => void;

/** One line for each event, on standard error. */
export function createLog(format: 'json' | 'text'): Log {
  return (level, message, fields = {}) => {
    const time = new Date().toISOString();
    if (format === 'json') return console.error(JSON.stringify({ time, level, message, ...fields }));
    const pairs = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
    console.error(printable([time, level.padEnd(5), message.replaceAll('\n', ' '), ...pairs].join(' ')));
  };
}
