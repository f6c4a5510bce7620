import { storedCell } from "./cell.ts";
import { refusal, token } from "./token.ts";

const TIMEOUT_MS = 30_000;

/** Who is deciding, for the journal. */
export const operatorName = storedCell("name");

async function request<Answer>(path: string, body?: object): Promise<Answer> {
  const sent = token.get();
  const response = await fetch(`v1/${path}`, {
    headers: { authorization: `Bearer ${sent}` },
    signal: AbortSignal.timeout(TIMEOUT_MS),
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  }).catch(() => {
    throw new Error(
      body ? "The server did not answer, so this may not have gone through." : "The server did not answer.",
    );
  });
  if (response.ok) return (await response.json()) as Answer;
  // A proxy's own error page is not JSON.
  const { message = `The server answered ${response.status}.` } = (await response
    .json()
    .catch(() => ({}))) as {
    message?: string;
  };
  if ([401, 403].includes(response.status) && sent === token.get()) {
    refusal.set(message);
    token.set("");
  }
  throw new Error(message);
}

export function get<Answer>(path: string): Promise<Answer> {
  return request(path);
}

/** Posts an operator's decision, with their name and note. */
export function post<Answer>(path: string, body: object = {}, note = ""): Promise<Answer> {
  return request(path, {
    ...body,
    by: operatorName.get().trim() || undefined,
    note: note.trim() || undefined,
  });
}
