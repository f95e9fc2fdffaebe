import { hasNote } from '../../../core/schemas/notes.ts';

export const isUnseen = (trace) => hasNote(trace, 'calls_unseen');

export const usersTurns = ({ events }) => events.filter(({ role }) => role === 'user').map(({ text }) => text);
