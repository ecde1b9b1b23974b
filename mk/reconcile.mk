# RECONCILE holds options, as in: make bench-reconcile RECONCILE='--lines 100000 --only peers --formats csv'
# DUCKDB is DuckDB's command-line program, if `duckdb` is not on PATH.

.PHONY: bench-reconcile
bench: bench-reconcile
bench-reconcile: all
	@scripts/packages demo test
	@PAYOPS=$(abspath $(BUILD)/payops) PYTHONPATH=tests $(PYTHON) -Bu tests/bench/reconcile.py \
	    $(if $(DUCKDB),--duckdb '$(DUCKDB)') $(RECONCILE)
