# shellcheck shell=bash
# Bash completion for smearctl. Commands, options and their keywords come from --help, at each press of Tab.

_smearctl_words() {
    local program=${COMP_WORDS[0]/#\~/$HOME} current=$1 option=${COMP_WORDS[COMP_CWORD - 1]}
    # Bash splits --device=cpu into three words.
    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
    if ((COMP_CWORD == 1)); then
        "$program" --help | awk '/^$/ { listed = 0 } listed { print $1 } /^Commands:/ { listed = 1 }'
        echo --help --version
    elif [[ $current == -* ]]; then
        "$program" "${COMP_WORDS[1]}" --help | sed -nE 's/^ +(-., )?(--[a-z-]+).*/\2/p'
    elif [[ $option =~ ^--[a-z-]+$ ]]; then
        # Of "--device auto|cpu|gpu:N", the choices without a capital.
        "$program" "${COMP_WORDS[1]}" --help | sed -nE "s/^ +(-., )?$option ([^ ]*\|[^ ]*) .*/\2/p" |
            tr '|' '\n' | grep -v '[[:upper:]]'
    fi
}

_smearctl() {
    mapfile -t COMPREPLY < <(compgen -W "$(_smearctl_words "$2" 2>/dev/null)" -- "$2")
}

# Where there is no match, Bash completes file names.
complete -o default -F _smearctl smearctl
