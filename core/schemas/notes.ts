import type { Trace, TraceEvent } from './trace.ts';

/** The notes that grading depends on. A trace stores the code, so the wording is free to change. */
export const NOTES = {
  tools_unused:
    "The agent never connected to PASSK_MCP_URL or to a route, so it could not call the task's tools. State, " +
    'approvals, faults and recordings need them: have the agent take its tools from that address, or give each tool ' +
    'the URL that the agent calls as its `http`.',
  mcp_unused:
    "The agent never connected to PASSK_MCP_URL, so it could not call those of the task's tools that have no route. " +
    'Have the agent take them from that address, give each an `http`, or leave them out of tools_available.',
  certificate_refused:
    "A client of the agent's broke off a TLS handshake with passk, as one does that has its own list of " +
    'certificate authorities. Have it trust the file that SSL_CERT_FILE names.',
  calls_unseen: "The trace does not show every reply's tool calls, so checks on calls cannot pass.",
  mcp_bypassed:
    "Something in the trial connected to the port of a service's MCP server directly. Calls made that way are not " +
    'traced and meet no faults or approvals. Have the agent take its tools from PASSK_MCP_URL.',
  service_offline:
    "A service's log or its reply to the agent shows that it tried to call an outside host or API. A " +
    'service has no network: have it answer by itself, or leave the task out.',
  not_served:
    'The agent asked for an API or a model that passk does not serve. The notes in its trace say which. ' +
    "Add the model to the version's model_map, or have the agent use an API that is served.",
  request_refused:
    "The provider refused the agent's last request after passk had translated it, swapped its model or added a " +
    "setting. The notes in the trace give the provider's words. Change the version's model or settings.",
  usage_estimated:
    'A model reported no token usage. Budgets and limits were held to an estimate of four characters a token, and ' +
    'tokens and cost are reported as unknown.',
} as const;

export type NoteCode = keyof typeof NOTES;

/** Release 0.1.0 stored no codes. These are the words with which its notes began. */
const UNCODED_NOTES: Partial<Record<NoteCode, string>> = {
  tools_unused: 'The agent never connected to PASSK_MCP_URL',
  calls_unseen: "The trace does not show every reply's tool calls",
};

export function hasNote({ events }: Pick<Trace, 'events'>, code: NoteCode): boolean {
  const words = UNCODED_NOTES[code];
  const matches = (event: TraceEvent): boolean =>
    event.type === 'note' && (event.code ? event.code === code : words !== undefined && event.text.startsWith(words));
  return events.some(matches);
}
