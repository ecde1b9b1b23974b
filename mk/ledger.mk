# PGLEDGER is a checkout of pgr0ss/pgledger to compare with. LEDGER holds further options, as in LEDGER='--seconds 20'.

.PHONY: bench-ledger
bench: bench-ledger
bench-ledger: all
	@scripts/packages demo test
	@PAYOPS=$(abspath $(BUILD)/payops) $(PYTHON) -B tests/bench/ledger.py \
	    $(if $(PGLEDGER),--pgledger '$(PGLEDGER)') $(LEDGER)
