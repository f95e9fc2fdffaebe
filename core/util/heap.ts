import { ownsProcess } from './context.ts';

let isKeptSmall = false;

/**
 * By default V8 lets its heap grow to four times what is in use, so a large input would take memory as garbage even
 * where it is streamed. This allows twice: with less, streaming sets off a full collection every few megabytes. A
 * change of flags makes Node compile its own modules anew, so runs without large inputs keep the default.
 */
export function keepHeapSmall(): void {
  if (isKeptSmall || !ownsProcess()) return;
  process.getBuiltinModule('node:v8').setFlagsFromString('--heap-growing-percent=100');
  isKeptSmall = true;
}
