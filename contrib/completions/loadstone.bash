# Bash completion for loadstone. The words come from its --help, so they cannot go stale.

# The first word of each entry under a heading of the help.
_loadstone_listed() {
	local heading=$1
	shift
	"$@" --help 2>/dev/null | sed -n "/^$heading:/,/^\$/s/^  \\([a-z][^ ]*\\).*/\\1/p"
}

_loadstone() {
	local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]} words='' i
	for ((i = 2; i < COMP_CWORD; i++)); do
		[ "${COMP_WORDS[i]}" = -- ] || continue
		((i + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "$current")
		return
	done
	# perf's commands complete as the ones of ours that they are.
	case $command:$COMP_CWORD in
	mem:2 | c2c:2) ;;
	mem:* | c2c:*) command=${COMP_WORDS[2]} ;;
	esac
	if ((COMP_CWORD == 1)); then
		words="$(_loadstone_listed Commands "$program") mem c2c annotate --help --version --no-pager"
	elif [[ $current == -* ]]; then
		words=$("$program" "$command" --help 2>/dev/null |
			sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p')
	else
		case $command:$previous in
		*:--source) words='auto pebs ibs timer faults watch' ;;
		mem:* | c2c:*) words='record report' ;;
		report:-s | report:--sort) words='sym srcline symbol_daddr type mem pid tid' ;;
		*:--top) words=all ;;
		diff:--by) words='object type field' ;;
		record:--call-graph | top:--call-graph) words='fp dwarf' ;;
		try:--fix) words='huge-pages align interleave bind= keep-freed' ;;
		export:--format) words='pprof folded csv jsonl' ;;
		export:--table) words='samples sums' ;;
		*:--format) words='table json csv' ;;
		record:-p | record:--pid | top:-p | top:--pid) words=$(cd /proc && echo [0-9]*) ;;
		*:-*) ;;
		report:*) words=$(_loadstone_listed Views "$program" report) ;;
		sql:*) words=$(_loadstone_listed Queries "$program" sql) ;;
		esac
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _loadstone loadstone
