# RULES holds the numbers of orders to compare, as in: make bench-rules RULES='10000 100000'
RULES ?= 10000 200000

.PHONY: bench-rules
bench: bench-rules
bench-rules: all
	@PAYOPS=$(abspath $(BUILD)/payops) PYTHONPATH=tests $(PYTHON) -B tests/bench/rules.py $(RULES)
