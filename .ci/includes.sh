#!/bin/bash
# Includes point one way: cli -> collector | analyzer -> schema -> base.
cd "$(dirname "$0")/.." || exit

forbid() {
	! git grep -nE "^#include \"($2)/" -- "$1"
}

forbid base 'schema|collector|analyzer|cli' && forbid schema 'collector|analyzer|cli' &&
	forbid collector 'analyzer|cli' && forbid analyzer 'collector|cli'
