# Completion for symtype, symtype-pahole and symtype-objtool. It reads their --help, so it is never out of date.
# shellcheck shell=bash

_symtype() {
    local program=$1 current=$2 previous=$3 help words=
    [[ $program != \~/* ]] || program=$HOME/${program#*/}
    # bash makes a word of the = in --format=ctf.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    help=$("$program" --help 2>/dev/null) || return 0
    if [[ $help = *Subcommands:* ]]; then
        words=$(sed -n '/^Subcommands:/,/^$/s/^  \([a-z-]\+\).*/\1/p' <<<"$help")
        if ((COMP_CWORD > 1)); then
            grep -qxF -- "${COMP_WORDS[1]}" <<<"$words" || return 0
            help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
            words=
        fi
    fi
    if [[ $current = -* ]]; then
        words=$(grep -E '^ {2,6}-' <<<"$help" | grep -oE -- '--[a-z][a-z0-9_-]*' | sort -u)
    elif [[ $previous =~ ^--[a-z-]+$ ]]; then
        words=$(sed -n "s/^ .*${previous}[ =]\([^ ]*|[^ ]*\).*/\1/p" <<<"$help" | tr '|' ' ')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

# Where there are no words, bash offers files.
complete -o default -F _symtype symtype symtype-pahole symtype-objtool
