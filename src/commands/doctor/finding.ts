import { asFailure } from "../../base/failure";
import type { Store, Workspace } from "../../store/workspace";

export interface Finding {
  /** Stable, for programs. */
  code: string;
  /** A `note` is worth knowing, and does not make `doctor` fail. */
  severity: "fault" | "note";
  message: string;
  remedy: string;
  /** What `--fix` does, where that is safe. JSON leaves it out. */
  mend?: () => void | Promise<void>;
}

export interface Examined extends Workspace {
  /** This one's first. Finding them is dear where there are hundreds, so it is done once. */
  worktrees: readonly Store[];
}

export type Check = (workspace: Examined) => Finding[] | Promise<Finding[]>;

export function fault(code: string, message: string, remedy: string, mend?: Finding["mend"]): Finding {
  return { code, severity: "fault", message, remedy, mend };
}

export function faultOf(code: string, error: unknown): Finding {
  const { message, hint } = asFailure(error);
  return fault(code, message, hint);
}

export function mendableFault(code: string, message: string, what: string, mend: Finding["mend"]): Finding {
  return fault(code, message, `\`majordomus doctor --fix\` ${what}`, mend);
}

export function remark(code: string, message: string, remedy: string): Finding {
  return { code, severity: "note", message, remedy };
}
