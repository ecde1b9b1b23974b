# `make po` gives each po/*.po the texts that the program has now, and prints those that lack a translation.
# Entries are sorted and name no place, so that moving code changes nothing; $(BUILD)/po/payops.pot has the places.

.PHONY: po
po:
	@scripts/packages build test
	@mkdir -p $(BUILD)/po
	@$(PYTHON) -B scripts/po-template > $(BUILD)/po/payops.pot
	@set -e; for file in po/*.po; do \
	    msgmerge --quiet --no-fuzzy-matching -o $(BUILD)/po/merged.po $$file $(BUILD)/po/payops.pot; \
	    msgattrib --no-obsolete --no-location --sort-output --no-wrap -o $$file $(BUILD)/po/merged.po; \
	    msgattrib --untranslated --no-wrap $(BUILD)/po/merged.po; \
	done
