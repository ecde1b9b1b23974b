# `make bench-NAME` runs tests/bench/NAME.py, and `make bench` all of them. NAME in capitals holds its arguments:
#   make bench-attach ATTACH='--orders 100000 --dir demos'
#   make bench-console CONSOLE='--orders 1000000 --only commands pspg'
#   make bench-ledger LEDGER='--seconds 20' PGLEDGER=…            a checkout of pgr0ss/pgledger to compare with
#   make bench-outbox MESSAGES=5000                               how many to deliver
#   make bench-reconcile RECONCILE='--lines 100000' DUCKDB=…      DuckDB's program, if `duckdb` is not on PATH
#   make bench-reports REPORTS='--orders 100000 1000000 --dir /var/tmp/demos'
#   make bench-rules RULES='10000 100000'                         the sizes to compare, as for STUCK and TICKETS

MESSAGES ?= 100000
RULES ?= 10000 200000
STUCK ?= 10000 100000
TICKETS ?= 5000 50000

bench-attach: ARGUMENTS = $(ATTACH)
bench-console: ARGUMENTS = $(CONSOLE)
bench-ledger: ARGUMENTS = $(if $(PGLEDGER),--pgledger '$(PGLEDGER)') $(LEDGER)
bench-outbox: ARGUMENTS = $(MESSAGES)
bench-reconcile: ARGUMENTS = $(if $(DUCKDB),--duckdb '$(DUCKDB)') $(RECONCILE)
bench-reports: ARGUMENTS = $(REPORTS)
bench-rules: ARGUMENTS = $(RULES)
bench-stuck: ARGUMENTS = $(STUCK)
bench-tickets: ARGUMENTS = $(TICKETS)

BENCHMARKS := $(addprefix bench-,attach console ledger outbox reconcile reports rules stuck tickets)

.PHONY: $(BENCHMARKS)
bench: $(BENCHMARKS)
$(BENCHMARKS): bench-%: all
	@scripts/packages demo test
	@PAYOPS=$(abspath $(BUILD)/payops) PYTHONPATH=tests $(PYTHON) -Bu tests/bench/$*.py $(ARGUMENTS)
