# MESSAGES is how many to deliver, as in: make bench-outbox MESSAGES=5000
MESSAGES ?= 100000

.PHONY: bench-outbox
bench: bench-outbox
bench-outbox: all
	@PAYOPS=$(abspath $(BUILD)/payops) PYTHONPATH=tests $(PYTHON) -B tests/bench/outbox.py $(MESSAGES)
