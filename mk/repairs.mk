# REPAIRS holds the messages to deliver, and then the numbers of orders at which to time an idle pass, as in:
# make bench-repairs REPAIRS='5000 1000 20000'
REPAIRS ?= 100000 10000 10000000

.PHONY: bench-repairs
bench: bench-repairs
bench-repairs: all
	@PAYOPS=$(abspath $(BUILD)/payops) PYTHONPATH=tests $(PYTHON) -B tests/bench/repairs.py $(REPAIRS)
