import { LISTINGS, quoted, type Flag, type Grammar, type Place, type Values } from "./grammar";

const ACTIONS = {
  files: "_files",
  folders: "_files -/",
  ids: "_majordomus_ids",
  threads: "_majordomus_threads",
  branches: "_majordomus_branches",
  remotes: "_majordomus_remotes",
  text: " ",
};

/** Works both sourced and as the file `_majordomus` in a folder of `$fpath`. */
export function zshScript({ top, commands }: Grammar): string {
  return `#compdef majordomus
# Completion of majordomus for zsh. In ~/.zshrc, after compinit: eval "$(majordomus completion zsh)"

${(["ids", "threads", "branches", "remotes"] as const).map(listing).join("\n\n")}

_majordomus() {
  local curcontext=$curcontext state state_descr line ret=1
  local -A opt_args
  local repo=. at=\${words[(I)--repo(|=*)]}
  (( at )) && repo=\${\${(Q)\${\${words[at]#--repo}#=}:-\${(Q)words[at+1]}}/#\\~/$HOME}
  local -a summaries=(
${commands.map(({ command, summary }) => `    ${quoted(`${command}:${summary}`)}`).join("\n")}
  )
  _arguments -C ${continued([...top.flags.flatMap(flagSpecs), "(-): :->command", "(-)*:: :->arguments"], 4)} && ret=0
  case $state in
    command) _describe -t commands command summaries && ret=0 ;;
    arguments)
      case $words[1] in
${commands.map(commandCase).join("\n")}
      esac
      ;;
  esac
  return ret
}

if [[ $funcstack[1] == _majordomus ]]; then
  _majordomus "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
  compdef _majordomus majordomus
fi
`;
}

function listing(kind: keyof typeof LISTINGS): string {
  return `${ACTIONS[kind]}() {
  local -a lines=(\${(f)"$(${LISTINGS[kind]})"})
  local -a offers=("\${(@)lines/$'\\t'/:}")
  _describe -V -t ${kind} ${kind} offers
}`;
}

function commandCase({ command, flags, operands, most }: Place): string {
  // Without the guard, an operand that may be any text would keep flags from being offered before it.
  const operand = operands === "text" ? '_guard "^-*" text' : action(operands);
  const operandSpecs = most === 0 ? [] : [`${most === 1 ? "1" : "*"}: :${operand}`];
  const specs = continued([...flags.flatMap(flagSpecs), ...operandSpecs], 10);
  return `        ${quoted(command)}) _arguments -S ${specs} && ret=0 ;;`;
}

function flagSpecs({ name, short, about, values }: Flag): string[] {
  const rest = `[${about.replace(/[\\[\]:]/g, "\\$&")}]${values ? `:${name}:${action(values)}` : ""}`;
  return [`--${name}${values ? "=" : ""}${rest}`, ...(short ? [`-${short}${rest}`] : [])];
}

function action(values: Values): string {
  return typeof values === "string" ? ACTIONS[values] : `(${values.join(" ")})`;
}

function continued(specs: readonly string[], indent: number): string {
  return specs.map((spec) => `\\\n${" ".repeat(indent)}${quoted(spec)}`).join(" ");
}
