/** The trace's note for a trial whose agent had suite tools and never asked for them. Reports count it. */
export const MCP_UNUSED_NOTE =
  "The agent never connected to PASSK_MCP_URL, so it could not call the task's tools. State, approvals, faults and " +
  'recordings need them.';
