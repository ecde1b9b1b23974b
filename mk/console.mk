# CONSOLE holds options, as in: make bench-console CONSOLE='--orders 1000000 --only commands pspg'

.PHONY: bench-console snapshots
bench: bench-console
bench-console: all
	@scripts/packages demo test
	@PAYOPS=$(abspath $(BUILD)/payops) PYTHONPATH=tests $(PYTHON) -Bu tests/bench/console.py $(CONSOLE)

snapshots:
	@WRITE_SNAPSHOTS=1 $(MAKE) -s test T='-k test_snapshots'
