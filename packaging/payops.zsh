#compdef payops
# Zsh completion for payops. The program says what may follow; src/cli/complete.c describes its answer.

local program=${(Q)words[1]} line result=1
local -a answer whole open
answer=("${(@f)$(${program/#\~\//$HOME/} --complete "${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)}")

for line in "${(@)answer[2,-1]}"; do
    local offer=${line%%$'\t'*} meaning=${line#*$'\t'}
    if [[ $offer == *: ]]; then
        open+=("$offer")
    else
        whole+=("${offer//:/\\:}${meaning:+:$meaning}")
    fi
done
_describe -t words payops whole && result=0
compadd -S '' -a open && result=0

# As in bash, names of files are offered where no word fits.
(( result )) || return 0
compset -P '--[^=]##='
case ${answer[1]%%$'\t'*} in
files) _files ;;
folders) _files -/ ;;
*) return 1 ;;
esac
