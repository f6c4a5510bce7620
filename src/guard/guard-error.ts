export const STATUS_OF_CODE = {
  bad_request: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  model_failed: 502,
  unavailable: 503,
} as const;

export type GuardErrorCode = keyof typeof STATUS_OF_CODE;

/** The guard gave no decision. The call in question has not been allowed. */
export class GuardError extends Error {
  override name = "GuardError";
  readonly code: GuardErrorCode;

  constructor(code: GuardErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
