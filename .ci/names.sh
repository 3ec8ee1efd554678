#!/bin/bash
# No two source files of the product share a name, and no two types. Commands and views are exempt
# as files, because they are named for what users type.
set -euo pipefail
cd "$(dirname "$0")/.."
product=(cli collector analyzer schema base)

repeated=$(
	git ls-files "${product[@]/%//*.[ch]}" ':!cli/commands' ':!analyzer/present/views' |
		sed 's|.*/||' | sort | uniq -d
	git grep -hoE '\b(struct|enum|union) \w+ \{' -- "${product[@]/%//*.[ch]}" |
		cut -d ' ' -f 2 | sort | uniq -d
)
[ -z "$repeated" ] || { echo "These names stand for two things: ${repeated//$'\n'/ }" && false; }
