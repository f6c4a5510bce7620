// How a refusal begins when it stands in for a tool's result, so that a recording of it can be recognised.

export function notRunNotice(tool: string): string {
  return `Spanwarden did not run ${tool}.`;
}

export function isNotRunNotice(result: unknown, tool: string): boolean {
  if (typeof result !== "string") return false;
  // A framework may put the error's name in front.
  return result.startsWith(notRunNotice(tool), /^\w{1,20}: /.exec(result)?.[0].length);
}
