import { bashScript } from "../completion/bash";
import { fishScript } from "../completion/fish";
import { grammarOf } from "../completion/grammar";
import { zshScript } from "../completion/zsh";
import type { Command, CommandSpec } from "../spec";

export function completionOf(specs: readonly CommandSpec[]): Command {
  return {
    run: ({ operands: [shell] }) => {
      const write = shell === "zsh" ? zshScript : shell === "fish" ? fishScript : bashScript;
      const script = write(grammarOf(specs));
      return { json: { script }, text: script };
    },
  };
}
