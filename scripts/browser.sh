#!/usr/bin/env bash
# Installs a Chromium for the review desk's tests, if there is none.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/system-packages.sh

if have chromium || have chromium-browser || have google-chrome; then exit 0; fi
if uses_apt && apt_offers chromium; then
    install_packages chromium
elif uses_apt; then
    # Ubuntu offers Chromium only as a snap.
    .venv/bin/playwright install --with-deps --only-shell chromium
else
    .venv/bin/playwright install --only-shell chromium
fi
