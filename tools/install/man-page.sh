#!/bin/sh
# Prints the man page, made from the program's help so that the two agree: man-page.sh RAILSIM
set -eu
railsim=$1

as_it_is() {
    text=$("$railsim" help "$@")
    echo .nf
    printf '%s\n' "$text" | sed "s/\\\\/\\\\e/g; s/-/\\\\-/g; s/'/\\\\(aq/g; s/^\\./\\\\\\&./"
    echo .fi
}

printf '.TH RAILSIM 1 "" "%s"\n' "$("$railsim" --version)"
printf '%s\n' '.SH NAME' 'railsim \- replay job traces on modelled GPU clusters' '.SH DESCRIPTION'
as_it_is
echo .SH VERBS
for verb in $("$railsim" help | sed -n '/^Verbs:/,/^$/s/^  \([a-z][a-z]*\).*/\1/p'); do
    echo ".SS $verb"
    as_it_is "$verb"
done
printf '%s\n' '.SH FILES' 'The manual and the examples that are named here and in messages are under' \
    '.I share/doc/railsim' 'of the prefix in which railsim is installed.'
