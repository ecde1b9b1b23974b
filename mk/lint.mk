# `make lint` checks every C file and shell script; `make lint FILES='src/demo/*.c'` checks only those.

FILES ?= $(shell find include src screens tests -name '*.[ch]' 2>/dev/null) .ci/run $(wildcard scripts/*)
LINT_C = $(filter %.c %.h,$(wildcard $(FILES)))
LINT_SHELL = $(shell grep -lsE '^.!/(usr/)?bin/(env )?(ba)?sh' $(filter-out $(LINT_C),$(wildcard $(FILES))) /dev/null)

.PHONY: lint format
lint: $(LISTS)
	@scripts/packages build lint
	$(if $(LINT_C),@clang-format --dry-run --Werror $(LINT_C))
	$(if $(LINT_SHELL),@shellcheck $(LINT_SHELL))
	@printf '%s\n' $(filter %.c,$(LINT_C)) | xargs -r -P "$$(nproc)" -I FILE \
	    clang-tidy --quiet FILE -- -fno-caret-diagnostics $(COMPILE_FLAGS)

format:
	clang-format -i $(LINT_C)
