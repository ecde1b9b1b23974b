# `make fuzz` runs libFuzzer over the statement readers and the profile parser, and keeps its corpus between runs.
# An input that fails is saved as build/fuzz/crash-…; build/fuzz/fuzz-statement FILE runs it again.

FUZZ_SECONDS ?= 600
FUZZ := $(BUILD)/fuzz
FUZZED_OBJECTS = $(filter $(BUILD)/src/statement/% $(BUILD)/src/base/% $(BUILD)/generated/%,$(OBJECTS))

.PHONY: fuzz
fuzz:
	@scripts/packages build fuzz
	@$(MAKE) -s BUILD=$(FUZZ) CC=clang CPPFLAGS=-DCHUNK_SIZE=1024UL \
	    CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' $(FUZZ)/fuzz-statement
	@PYTHONPATH=tests $(PYTHON) -B tests/fuzz/seeds.py $(FUZZ)/corpus
	G_SLICE=always-malloc nice $(FUZZ)/fuzz-statement -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=20 \
	    -rss_limit_mb=1024 -artifact_prefix=$(FUZZ)/ $(FUZZ)/corpus

$(BUILD)/fuzz-statement: $(BUILD)/tests/fuzz/statement.o $(FUZZED_OBJECTS)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LINK_LIBRARIES)

-include $(BUILD)/tests/fuzz/statement.d
