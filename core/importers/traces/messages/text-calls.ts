/** Ways in which an agent without function calling, or a careless exporter, writes a call into a reply's text. */
const CALL_IN_TEXT = [
  /\w(ToolCall|ToolUseBlock|FunctionCall)\(\w+=/,
  /<(tool_call>|function=|function_calls>|invoke name=|execute_\w+>|keystrokes\b)|\[TOOL_CALLS\]/,
  /^(Action Input:|```mswea_bash_command)/m,
  /^Thought:[\s\S]*\n(<code>|```py)/,
  /^[\s[]*\{\s*"(name|tool|action)":\s*"[^"]+",\s*"(arguments|args|parameters|action_input)":/,
];

/** How such an agent hands a result back, in the user's name. */
const RESULT_IN_TEXT = /^\s*(<returncode>|<tool_response>|<function_results>|observation:|execution result of \[)/i;

export function looksLikeCall(text: string): boolean {
  return CALL_IN_TEXT.some((pattern) => pattern.test(text));
}

export function looksLikeResult(text: string): boolean {
  return RESULT_IN_TEXT.test(text);
}
