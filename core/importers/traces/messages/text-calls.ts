/** Ways in which an agent without function calling, or a careless exporter, writes a call into a reply's text. */
const CALL_IN_TEXT = [
  /(Tool(Call|Use)(Block|Part)?|FunctionCall)\(\w+=|\b(tool_calls=\[[^\]]|function_call \{)/,
  /<(\w+:)?((tool|function)[_-]?(call|use|code)s?[ >]|function[= ]|invoke name=|(execute_\w+|use_\w*tool|tool_name)>|keystrokes\b)/,
  /\[TOOL_(CALLS?|REQUEST)\]|<[|｜](python_tag|tool.call)|\bto=functions\./,
  /^(Action Input:|Action( \d+)?:\s*([\w.-]+[[(]|\{|```)|```(mswea_bash_command|tool_(code|call)))/m,
  /^Thought:[\s\S]*\n(<code>|```py)/,
  /["'](name|tool|tool_?name|function|action)["']:\s*["'][^"']+["'],\s*["'](arguments|args|parameters|params|(action_|tool_)?input)["']:/i,
  /["']arguments["']:\s*["']?\{|["']type["']:\s*["']tool_use["']/,
];

/** How such an agent hands a result back, in the user's name. */
const RESULT_IN_TEXT =
  /^\s*(<returncode>|<tool_response>|<function_results>|<tool_result>|observation( \d+)?:|execution result of \[)/i;

export function looksLikeCall(text: string): boolean {
  return CALL_IN_TEXT.some((pattern) => pattern.test(text));
}

export function looksLikeResult(text: string): boolean {
  return RESULT_IN_TEXT.test(text);
}
