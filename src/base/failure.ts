/** Every failure code and its exit status. Programs depend on both, so a row never changes. */
const EXIT_STATUS = {
  usage: 2,
  not_a_worktree: 2,

  empty_note: 10,
  bad_encoding: 10,
  note_too_large: 10,
  note_too_deep: 10,
  computed_field: 10,
  missing_sections: 10,
  bad_policy: 10,
  ambiguous_id: 10,
  bad_config: 10,
  bad_export: 10,
  bad_snapshot: 10,

  not_found: 12,

  system: 13,
  git_failed: 13,
  git_timeout: 13,
  lock_timeout: 13,
  editor_failed: 13,
  remote_failed: 13,

  task_active: 15,
  policy_exists: 15,
  unsafe_path: 15,
  not_confirmed: 15,
  secret_found: 15,
  record_conflict: 15,
  restore_conflict: 15,
  file_exists: 15,
  other_repository: 15,
  several_open: 15,
  usage_limit: 15,
} as const;

export type FailureCode = keyof typeof EXIT_STATUS;

export interface FailureOptions {
  /** The next step. */
  hint: string;
  /** Further facts, one line each. */
  causes?: string[];
  /** The required sections that are missing or empty. */
  sections?: string[];
}

/** The one error type: a stable code, the fact, and the next step. */
export class Failure extends Error {
  override readonly name: string = "MajordomusFailure";
  readonly code: FailureCode;
  readonly exitCode: number;
  readonly hint: string;
  readonly causes: string[];
  readonly sections: string[] | undefined;

  constructor(code: FailureCode, message: string, options: FailureOptions) {
    super(message);
    this.code = code;
    this.exitCode = EXIT_STATUS[code];
    this.hint = options.hint;
    this.causes = options.causes ?? [];
    this.sections = options.sections;
  }

  // Each lazily loaded bundle carries its own copy of this class.
  static {
    Object.defineProperty(this, Symbol.hasInstance, {
      value: (value: unknown) => value instanceof Error && value.name === "MajordomusFailure",
    });
  }
}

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

/** For a question that has a safe answer when it cannot be asked. */
export function orElse<T>(otherwise: T, ask: () => T): T {
  try {
    return ask();
  } catch {
    return otherwise;
  }
}

/** Undefined when the system answers with one of these codes. */
export function tolerating<T>(codes: readonly string[], action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (codes.includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** False when the system answers with one of these codes. */
export function succeeds(codes: readonly string[], action: () => unknown): boolean {
  return tolerating(codes, () => [action()]) !== undefined;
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
