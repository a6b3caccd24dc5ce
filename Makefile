PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install quickstart test test-services browser lint

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

quickstart: install
	$(BIN)/tutorloop run quickstart --out runs/quickstart

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-services: install browser
	$(BIN)/pytest tests/services

# The tests drive Debian's Chromium, which needs fonts to show Chinese and emoji.
BROWSER_PACKAGES := chromium fonts-wqy-microhei fonts-noto-color-emoji
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive

browser:
	@command -v chromium >/dev/null && fc-list :lang=zh | grep -q . || { \
		$(AS_ROOT) apt-get update -qq && \
		$(AS_ROOT) apt-get install -qq --no-install-recommends $(BROWSER_PACKAGES) fontconfig; }

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
