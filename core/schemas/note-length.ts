import { count } from '../util/text.ts';

// These are apart from the labels' schema because the browser loads them too, and has no zod.

export const MAX_NOTE_LENGTH = 4_000;
export const NOTE_TOO_LONG = `A note can have at most ${count(MAX_NOTE_LENGTH, 'character')}`;
