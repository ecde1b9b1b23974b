# STUCK holds the numbers of stuck orders to compare, as in: make bench-stuck STUCK='1000 20000'
STUCK ?= 10000 100000

.PHONY: bench-stuck
bench: bench-stuck
bench-stuck: all
	@PAYOPS=$(abspath $(BUILD)/payops) PYTHONPATH=tests $(PYTHON) -B tests/bench/stuck.py $(STUCK)
