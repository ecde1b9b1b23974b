# Both need Citus in the PostgreSQL whose pg_config comes first on the PATH; docs/cluster.md describes them.
# T holds arguments for pytest, and CLUSTER options, as in: make bench-cluster CLUSTER='--lines 100000'

CLUSTER_TESTS ?= tests/cluster tests/sql tests/e2e tests/console tests/torture
with_citus = @export PYTHONPATH=tests PAYOPS=$(abspath $(BUILD)/payops); \
	found=$$($(PYTHON) -Bc 'import support.cluster as c; print(c.has_citus())') || exit; \
	if [ $$found = True ]; then $(1); \
	else echo 'Skipped, and nothing was run: Citus is not installed for the pg_config on the PATH.'; fi

.PHONY: test-cluster bench-cluster
test-cluster: all
	@scripts/packages demo test
	$(call with_citus,PAYOPS_CLUSTER=1 $(PYTHON) -B -m pytest -rfEs $(CLUSTER_TESTS) $(T))

bench: bench-cluster
bench-cluster: all
	@scripts/packages demo test
	$(call with_citus,$(PYTHON) -Bu tests/bench/cluster.py $(CLUSTER))
