# Bash completion for xrl: commands, options, and the targets, methods and arguments of the router.
# shellcheck shell=bash

_xrl_options() {
  printf '%s\n' --finder --wait --xrls --json --help
  case $1 in
    list) echo --no-status ;;
    call) echo --table ;;
    metrics) echo --listen ;;
    monitor) printf '%s\n' --method --peer --errors --slower-than --count ;;
    capture) printf '%s\n' --method --peer --errors --slower-than --count --output ;;
    ping) echo --count ;;
    stats) echo --all ;;
    top) printf '%s\n' --interval --count ;;
  esac
}

# Sets `words` from a line, as the shell would with quotes, ~ and $NAME, but running nothing.
# Bash's own COMP_WORDS break at the : = and @ that names and arguments hold.
_xrl_split() {
  local rest=$1 word='' quote='' length name
  local variable='^[$]([A-Za-z_][A-Za-z0-9_]*|\{[A-Za-z_][A-Za-z0-9_]*\})'
  words=()
  while [[ $rest ]]; do
    length=1
    if [[ ! $quote && $rest =~ ^[[:blank:]]+ ]]; then
      words+=("$word") word='' length=${#BASH_REMATCH[0]}
    elif [[ ! $quote && $rest == [\"\']* ]]; then
      quote=${rest:0:1}
    elif [[ $quote && $rest == "$quote"* ]]; then
      quote=''
    elif [[ $quote != "'" && $rest == \\?* ]]; then
      word+=${rest:1:1} length=2
    elif [[ $quote != "'" && $rest =~ $variable ]]; then
      name=${BASH_REMATCH[1]//[\{\}]/} length=${#BASH_REMATCH[0]}
      word+=${!name-}
    elif [[ ! $quote$word && $rest == \~/* ]]; then
      word=$HOME
    else
      word+=${rest:0:1}
    fi
    rest=${rest:length}
  done
  words+=("$word")
}

_xrl() {
  local line=${COMP_LINE:0:COMP_POINT} words
  _xrl_split "${line#"${line%%[![:blank:]]*}"}"
  local current=${words[-1]}

  local word command='' awaits='' flags=() operands=()
  for word in "${words[@]:1:${#words[@]}-2}"; do
    case $awaits:$word in
      -F:* | --finder:* | --xrls:*) flags+=("$awaits" "$word") awaits='' ;;
      ?*:*) awaits='' ;;
      :-[Fwcdn] | :--finder | :--xrls | :--wait | :--count | :--interval | :--listen) awaits=$word ;;
      :-o | :--output | :--method | :--peer | :--slower-than) awaits=$word ;;
      :-F* | :--finder=* | :--xrls=*) flags+=("$word") ;;
      :-*) ;;
      *) if [[ $command ]]; then operands+=("$word"); else command=$word; fi ;;
    esac
  done

  # Names from the router are only ever read as lines: compgen -W would expand them.
  local candidates=()
  if [[ $awaits =~ ^(--xrls|-o|--output)$ ]]; then
    compopt -o default 2>/dev/null
  elif [[ $awaits ]]; then
    :
  elif [[ $current == -* ]]; then
    mapfile -t candidates < <(_xrl_options "$command")
  elif [[ ! $command ]]; then
    candidates=(list describe call watch ping stats top health monitor capture metrics keygen)
  elif [[ $command == keygen ]]; then
    compopt -o default 2>/dev/null
  elif [[ $command == call || $command =~ ^(list|watch|top|health|monitor|capture|metrics)$ || ${#operands[@]} == 0 ]]; then
    [[ $command == call ]] || operands=()
    mapfile -t candidates < <(XORP_FINDER_CONNECT_TIMEOUT_MS=0 "${words[0]}" \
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
