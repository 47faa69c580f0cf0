BIN := .venv/bin

.PHONY: setup demo lint test

setup:
	@scripts/setup.sh

demo: setup
	$(BIN)/copydesk demo

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest -n 2
