# `make` builds build/payops; `make demo` and `make test` also install what they need.
# Sources, screens, commands, jobs, SQL and profiles are found by their place: adding one needs no edit here.

BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3
JOBS := $(shell nproc)

LIBRARIES := gio-2.0 libpq ncursesw jansson libarchive libcrypto xlsxwriter libcurl libmicrohttpd
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes \
	-Wmissing-prototypes -Wno-missing-field-initializers
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# Looked up on first use, as pkg-config may be among what `make demo` has yet to install.
LIBRARY_FLAGS = $(eval LIBRARY_FLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES))))$(LIBRARY_FLAGS)
COMPILE_FLAGS = -std=c17 -D_GNU_SOURCE -Iinclude -I$(BUILD)/generated $(LIBRARY_FLAGS) $(WARNINGS) $(CPPFLAGS)
LINK_LIBRARIES = -Wl,--as-needed $(shell pkg-config --libs $(LIBRARIES)) -lcsv -lm $(LDLIBS)

SOURCES := $(sort $(wildcard src/*/*.c screens/*.c))
EMBEDDED := $(sort $(wildcard sql/*/*.sql sql/*/*/*.sql profiles/*) packaging/payops.1.in)
TRANSLATIONS := $(patsubst %.po,%.mo,$(sort $(wildcard po/*.po)))
SCREENS := $(basename $(notdir $(sort $(wildcard screens/*.c))))
COMMANDS := $(patsubst src/cli/command_%.c,%,$(sort $(wildcard src/cli/command_*.c)))
JOB_KINDS := $(patsubst src/worker/job_%.c,%,$(sort $(wildcard src/worker/job_*.c)))
LISTS := $(BUILD)/generated/screens.inc $(BUILD)/generated/commands.inc $(BUILD)/generated/jobs.inc
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/generated/embedded.o
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))

.PHONY: all demo test snapshots test-programs bench clean FORCE
.DELETE_ON_ERROR:

all: $(BUILD)/payops

demo:
	@scripts/packages build demo
	@echo 'Building payops'
	@$(MAKE) -s -j$(JOBS) all
	@$(BUILD)/payops demo

# T holds arguments for pytest, as in: make test T='-k ledger'
test:
	@scripts/packages build demo test
	@$(MAKE) -s -j$(JOBS) all
	@$(MAKE) -s -j$(JOBS) BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' test-programs
	@PAYOPS=$(abspath $(BUILD)/sanitized/payops) $(PYTHON) -B -m pytest tests $(T)

snapshots:
	@WRITE_SNAPSHOTS=1 $(MAKE) -s test T='-k test_snapshots'

test-programs: $(BUILD)/payops $(UNIT_TESTS)

clean:
	rm -rf $(BUILD)

$(BUILD)/payops: $(BUILD)/src/main.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LINK_LIBRARIES)

$(UNIT_TESTS): %: %.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LINK_LIBRARIES) -lcmocka

$(BUILD)/%.o: %.c | $(LISTS)
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Writes its argument to the target, but keeps the old file, and its age, if nothing changed.
update = @mkdir -p $(@D); echo '$(1)' | cmp -s - $@ || echo '$(1)' > $@

$(BUILD)/generated/screens.inc: FORCE
	$(call update,$(foreach name,$(SCREENS),X($(name))))

$(BUILD)/generated/commands.inc: FORCE
	$(call update,$(foreach name,$(COMMANDS),X($(name))))

$(BUILD)/generated/jobs.inc: FORCE
	$(call update,$(foreach name,$(JOB_KINDS),X($(name))))

$(BUILD)/generated/embedded.xml: FORCE
	$(call update,<gresources><gresource prefix="/payops">$(patsubst %,<file>%</file>,$(EMBEDDED) $(TRANSLATIONS))</gresource></gresources>)

$(BUILD)/po/%.mo: po/%.po
	@mkdir -p $(@D)
	msgfmt --check-format --no-hash -o $@ $<

$(BUILD)/generated/embedded.o: $(BUILD)/generated/embedded.xml $(EMBEDDED) $(TRANSLATIONS:%=$(BUILD)/%)
	glib-compile-resources --sourcedir=. --sourcedir=$(BUILD) --generate-source --target=$(@:.o=.c) $<
	$(CC) $(LIBRARY_FLAGS) $(CFLAGS) -c -o $@ $(@:.o=.c)

include $(wildcard mk/*.mk)
-include $(OBJECTS:.o=.d) $(BUILD)/src/main.d $(UNIT_TESTS:=.d)
