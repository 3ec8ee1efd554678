#!/bin/bash
# Includes point one way. A file may include from its own folder and from those on later lines, but
# not from another on its own line. The collector and the analyzer never include each other.
set -euo pipefail
cd "$(dirname "$0")/.."

order='
cli
collector/trial
collector/session collector/import collector/doctor
collector/pipeline
collector/source
collector/recover
collector/resolve
collector/process
collector/heap collector/pages
collector/preload
collector/perf
collector/store
analyzer/present/page analyzer/present/diff analyzer/present/export
analyzer/present/views
analyzer/present
analyzer/diagnose
analyzer/query
analyzer/names
analyzer/names/flow
analyzer/names/types
analyzer/names/dwarf
schema
base/arch
base/elf
base
'

git grep -nE '^#include "(cli|collector|analyzer|schema|base)/' -- cli collector analyzer schema base |
	grep -v '\.inc"' | awk -F '[:"]' -v order="$order" '
	# The deepest listed folder that holds the path.
	function folder_of(path) {
		while (sub("/[^/]*$", "", path))
			if (path in rank)
				return path
		return ""
	}
	BEGIN {
		for (line = split(order, lines, "\n"); line; line--)
			for (n = split(lines[line], folders, " "); n; n--)
				rank[folders[n]] = line
	}
	{
		from = folder_of($1)
		to = folder_of($4)
		if (from == "" || to == "")
			problem = "is not in the order of .ci/includes.sh"
		else if ((from != to && rank[to] <= rank[from]) || (from ~ /^collector/ && to ~ /^analyzer/))
			problem = "points against the order of .ci/includes.sh"
		else
			next
		print $1 ":" $2 ": including " $4 " " problem
		failed = 1
	}
	END { exit failed }'
