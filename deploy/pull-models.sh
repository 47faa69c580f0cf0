#!/bin/sh
# Has Ollama fetch each `ollama:NAME` among the arguments, unless it has that model already.
set -eu
for model in "$@"; do
    case $model in
    ollama:*) ollama show "${model#ollama:}" >/dev/null 2>&1 || ollama pull "${model#ollama:}" ;;
    esac
done
