# TICKETS holds the sizes to compare, as in: make bench-tickets TICKETS='1000 10000'
TICKETS ?= 5000 50000

.PHONY: bench-tickets
bench: bench-tickets
bench-tickets: all
	@PAYOPS=$(abspath $(BUILD)/payops) PYTHONPATH=tests $(PYTHON) -B tests/bench/tickets.py $(TICKETS)
