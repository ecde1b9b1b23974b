# The tests on another version of PostgreSQL, and through PgBouncer. T holds arguments for pytest, as for `make test`.

.PHONY: test-18 test-pooled

# POSTGRES_18 is the folder of PostgreSQL 18's programs. Without it, micromamba installs them for the run's length.
test-18:
	@scripts/packages build demo test
	@$(MAKE) -s -j$(JOBS) all $(UNIT_TESTS)
	@PAYOPS=$(abspath $(BUILD)/payops) scripts/with-postgres 18 '$(POSTGRES_18)' $(PYTHON) -B -m pytest tests $(T)

POOLED ?= tests/e2e tests/console
test-pooled:
	@scripts/packages build demo test pooler
	@$(MAKE) -s -j$(JOBS) all
	@PAYOPS=$(abspath $(BUILD)/payops) PAYOPS_POOLER=1 $(PYTHON) -B -m pytest $(POOLED) $(T)
