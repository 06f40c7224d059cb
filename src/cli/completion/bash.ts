import { LISTINGS, quoted, type Grammar, type Place, type Values } from "./grammar";

/** Needs neither the bash-completion package nor a bash newer than the 3.2 of macOS. */
export function bashScript({ top, commands }: Grammar): string {
  const places = [top, ...commands];
  return `# Completion of majordomus for bash. In ~/.bashrc: eval "$(majordomus completion bash)"

# Sets flags, operands and most for a command.
_majordomus_command() {
  flags='' operands=@text most=0
  case $1 in
${places.map(commandCase).join("\n")}
  esac
}

# Sets values for a command's flag, and fails for a switch.
_majordomus_flag() {
  case "$1 $2" in
${places.flatMap(flagCases).join("\n")}
    *) return 1 ;;
  esac
}

# Bash knows no descriptions. So they are part of the offers just when it lists those and inserts none: at a second Tab.
_majordomus_listed() {
  local name about described=()
  while IFS=$'\\t' read -r name about; do
    [[ $name == "$1"* ]] || continue
    described+=("$name\${about:+  $about}")
    printf -v name %q "$name" && COMPREPLY+=("$name")
  done
  [[ \${COMP_TYPE-} == 63 && \${#described[@]} -gt 1 ]] && COMPREPLY=("\${described[@]}")
}

_majordomus_offer() {
  local name
  case $1 in
    @text) ;;
    @files | @folders)
      compopt -o filenames 2>/dev/null
      local kind=-f
      [[ $1 == @folders ]] && kind=-d
      while IFS= read -r name; do COMPREPLY+=("$name"); done < <(compgen "$kind" -- "$2")
      ;;
${Object.entries(LISTINGS)
  .map(([kind, listing]) => `    @${kind}) _majordomus_listed "$2" < <(${listing}) ;;`)
  .join("\n")}
    *) for name in $1; do [[ $name == "$2"* ]] && COMPREPLY+=("$name"); done ;;
  esac
  return 0
}

_majordomus() {
  local IFS=$' \\t\\n' command='' flags operands most values='' given=0 ended='' repo=. flag='' at word
  COMPREPLY=()
  for ((at = 1; at < COMP_CWORD; at++)); do
    word=\${COMP_WORDS[at]}
    # Bash makes three words of --flag=value.
    if [[ $values ]]; then
      [[ $flag == --repo && $word != = ]] && repo=\${word/#\\~/$HOME}
      [[ $word == = ]] || values=''
    elif [[ ! $ended && $word == -- ]]; then ended=1
    elif [[ ! $ended && $word == -?* ]]; then flag=$word && _majordomus_flag "$command" "$word"
    elif [[ ! $command ]]; then command=$word
    else given=$((given + 1))
    fi
  done
  word=\${2-}
  _majordomus_command "$command"
  if [[ $values ]]; then _majordomus_offer "$values" "$word"
  elif [[ ! $ended && $word == -* ]]; then _majordomus_offer "$flags" "$word"
  elif ((given < most)); then _majordomus_offer "$operands" "$word"
  elif [[ ! $ended ]]; then _majordomus_offer "$flags" "$word"
  fi
}

complete -F _majordomus majordomus
`;
}

function commandCase({ command, flags, operands, most }: Place): string {
  const names = flags.map(({ name }) => `--${name}`);
  return `    ${quoted(command)}) flags=${word(names)} operands=${word(operands)} most=${most} ;;`;
}

function flagCases({ command, flags }: Place): string[] {
  return flags.flatMap(({ name, short, values }) => {
    const patterns = [`--${name}`, ...(short ? [`-${short}`] : [])].map((flag) => quoted(`${command} ${flag}`));
    return values ? [`    ${patterns.join(" | ")}) values=${word(values)} ;;`] : [];
  });
}

function word(values: Values): string {
  return typeof values === "string" ? `@${values}` : quoted(values.join(" "));
}
