import { Failure } from "./failure";

const REMEDIES: Record<string, string> = {
  ENOSPC: "the disk is full: free some space and try again",
  EDQUOT: "the disk quota is used up: free some space and try again",
  EROFS: "the file system is read-only: make it writable and try again",
  EACCES: "check the owner and mode of that path, then try again",
  EPERM: "check the owner and mode of that path, then try again",
};

/** The `ENOENT`-style code of a system error. */
export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whatever was thrown, as a failure that an interface can render. */
export function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  const hint = REMEDIES[errorCode(error) ?? ""] ?? "try again; `majordomus doctor` checks the store";
  return new Failure("system", errorMessage(error), { hint });
}

/** The JSON form of a failure. */
export function failureDocument({ code, message, hint, causes, sections }: Failure): { error: object } {
  return { error: { code, message, hint, sections, causes: causes.length > 0 ? causes : undefined } };
}

export function withCauses({ code, message, hint, causes, sections }: Failure, more: readonly string[]): Failure {
  return new Failure(code, message, { hint, sections, causes: [...causes, ...more] });
}
