# Bash completion for xrl: commands, options, and the targets, methods and arguments of the router.
# shellcheck shell=bash

_xrl_options() {
  printf '%s\n' --finder --wait --xrls --json --help
  case $1 in
    list) echo --no-status ;;
    ping) echo --count ;;
    stats) echo --all ;;
    top) printf '%s\n' --interval --count ;;
  esac
}

_xrl() {
  # Bash's own words break at the : = and @ that names and arguments hold.
  local line=${COMP_LINE:0:COMP_POINT} words
  read -ra words <<<"$line"
  [[ $line == *[[:blank:]] ]] && words+=("")
  local current=${words[-1]}

  local word command='' awaits='' flags=() operands=()
  for word in "${words[@]:1:${#words[@]}-2}"; do
    case $awaits:$word in
      -F:* | --finder:* | --xrls:*) flags+=("$awaits" "${word/#\~/$HOME}") awaits='' ;;
      ?*:*) awaits='' ;;
      :-[Fwcdn] | :--finder | :--xrls | :--wait | :--count | :--interval) awaits=$word ;;
      :-F* | :--finder=* | :--xrls=*) flags+=("$word") ;;
      :-*) ;;
      *) if [[ $command ]]; then operands+=("$word"); else command=$word; fi ;;
    esac
  done

  # Names from the router are only ever read as lines: compgen -W would expand them.
  local candidates=()
  if [[ $awaits == --xrls ]]; then
    compopt -o dirnames 2>/dev/null
  elif [[ $awaits ]]; then
    :
  elif [[ $current == -* ]]; then
    mapfile -t candidates < <(_xrl_options "$command")
  elif [[ ! $command ]]; then
    candidates=(list describe call watch ping stats top)
  elif [[ $command == call || $command =~ ^(list|watch|top)$ || ${#operands[@]} == 0 ]]; then
    [[ $command == call ]] || operands=()
    mapfile -t candidates < <(XORP_FINDER_CONNECT_TIMEOUT_MS=0 "${words[0]/#\~/$HOME}" \
      "${flags[@]}" --wait 2 complete "${operands[@]}" "$current" 2>/dev/null)
  fi

  # Bash replaces only the part of the word after its last break, which it passes as $2.
  local kept=${current%"$2"}
  COMPREPLY=()
  for word in "${candidates[@]}"; do
    [[ $word == "$current"* ]] && COMPREPLY+=("${word#"$kept"}")
  done
  [[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace 2>/dev/null
  return 0
}

complete -F _xrl xrl
