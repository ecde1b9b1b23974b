# shellcheck shell=bash
# Bash completion for payops. The program says what may follow; src/cli/complete.c describes its answer.

_payops() {
    local kind word offer
    COMPREPLY=()
    {
        IFS=$'\t' read -r kind word || return 0
        # Bash breaks words at : and =, and replaces only the last piece, which is $2.
        while IFS=$'\t' read -r offer _; do
            COMPREPLY+=("${offer#"${word%"$2"}"}")
            [[ $offer != *: ]] || compopt -o nospace
        done
    } < <("${1/#\~\//$HOME/}" --complete "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
    case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    esac
}

complete -F _payops payops
