#!/usr/bin/env bash
# Makes .env if there is none, and gives each empty password in it a random value. All else is kept.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 077

source=.env
[ -e .env ] || source=.env.example
draft=$(mktemp .env.XXXXXX)
trap 'rm -f "$draft"' EXIT

while IFS= read -r line || [ -n "$line" ]; do
    if [[ $line =~ ^[A-Z0-9_]+_PASSWORD=$ ]]; then
        # NATS parses a variable as configuration, where a leading digit would start a number.
        line+=p$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')
    fi
    printf '%s\n' "$line"
done <"$source" >"$draft"

mv "$draft" .env
echo "The passwords are in .env. Next: docker compose up --detach"
