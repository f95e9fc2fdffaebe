import type { Snapshot } from '../api.ts';

/** Null where a server is behind the page. */
export const snapshot: Snapshot | null = JSON.parse(document.getElementById('snapshot')?.textContent ?? 'null');
