# A seeded simulation with killed clients, lost replies and a crashing server; docs/torture.md describes it.
# TORTURE holds its options, as in: make torture TORTURE='--operations 50000 --crashes 5 --seed 7'

.PHONY: torture

torture:
	@scripts/packages build demo test
	@$(MAKE) -s -j$(JOBS) all
	@PAYOPS=$(abspath $(BUILD)/payops) PYTHONPATH=tests $(PYTHON) -B -m torture.run $(TORTURE)
