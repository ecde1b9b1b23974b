# REPORTS holds options, as in: make bench-reports REPORTS='--orders 100000 1000000 --dir /var/tmp/demos'

.PHONY: bench-reports
bench: bench-reports
bench-reports: all
	@scripts/packages demo test
	@PAYOPS=$(abspath $(BUILD)/payops) PYTHONPATH=tests $(PYTHON) -Bu tests/bench/reports.py $(REPORTS)
