// `completion SHELL`: a script that asks `majordomus complete` at each Tab, and so need not change with a release.
// No script may read an answer as code: `$(…)` is a valid branch name.
import type { Invocation, Outcome } from "../commands/command";

/** Needs neither the bash-completion package nor a bash newer than the 3.2 of macOS. */
const BASH = `# Completion of majordomus for bash. In ~/.bashrc: eval "$(majordomus completion bash)"
_majordomus() {
  local kind word about described=()
  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\\t' read -r word about; do
      [[ $word == "$2"* ]] || continue
      described+=("$word\${about:+  $about}")
      printf -v word %q "$word" && COMPREPLY+=("$word")
    done
  } < <(command majordomus complete -- "\${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2" 2>/dev/null)
  # Bash knows no descriptions. So they are part of the offers just when it lists those and inserts none: at a second Tab.
  [[ \${COMP_TYPE-} == 63 && \${#described[@]} -gt 1 ]] && COMPREPLY=("\${described[@]}")
  case $kind in files) kind=-f ;; folders) kind=-d ;; *) return 0 ;; esac
  compopt -o filenames 2>/dev/null
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen "$kind" -- "$2")
}
complete -F _majordomus majordomus
`;

/** Works both sourced and as the file `_majordomus` in a folder of `$fpath`. */
const ZSH = `#compdef majordomus
# Completion of majordomus for zsh. In ~/.zshrc, after compinit: eval "$(majordomus completion zsh)"
_majordomus() {
  local -a lines=(\${(f)"$(command majordomus complete -- "\${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
  local -a offers=(\${\${lines[2,-1]/$'\\t'/:}%:})
  compset -P 1 '--*='
  case $lines[1] in
    files) _files ;;
    folders) _files -/ ;;
    *) _describe -V majordomus offers ;;
  esac
}
if [[ $funcstack[1] == _majordomus ]]; then
  _majordomus "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
  compdef _majordomus majordomus
fi
`;

const FISH = `# Completion of majordomus for fish. In config.fish: majordomus completion fish | source
function __majordomus
    set -l typed (commandline -ct)
    set -l lines (command majordomus complete -- (commandline -opc)[2..] "$typed" 2>/dev/null)
    set -l flag (string match -r -- '^--[^=]+=' "$typed")
    set -l value (string replace -r -- '^--[^=]+=' '' "$typed")
    switch "$lines[1]"
        case files
            set lines files (__fish_complete_path "$value")
        case folders
            set lines folders (__fish_complete_directories "$value")
    end
    string join \\n -- "$flag"$lines[2..]
end
complete -c majordomus -e
complete -c majordomus -f -k -a '(__majordomus)'
`;

const SCRIPTS: Partial<Record<string, string>> = { bash: BASH, zsh: ZSH, fish: FISH };

export async function run(invocation: Invocation): Promise<Outcome> {
  const script = SCRIPTS[invocation.operands[0] ?? ""];
  return script ? { json: { script }, text: script } : (await import("./complete")).run(invocation);
}
