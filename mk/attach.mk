# ATTACH holds options, as in: make bench-attach ATTACH='--orders 100000 --dir demos'

.PHONY: bench-attach
bench: bench-attach
bench-attach: all
	@scripts/packages demo test
	@PAYOPS=$(abspath $(BUILD)/payops) PYTHONPATH=tests $(PYTHON) -Bu tests/bench/attach.py $(ATTACH)
