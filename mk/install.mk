# `make install`, `make uninstall` and `make deb`; docs/install.md describes them.
# PROGRAM names a payops that is already built, to install or pack in place of a new one.

PREFIX ?= /usr/local
MAINTAINER ?= payops maintainers <maintainers@payops.invalid>

# The scripts take these from the environment, where any character is safe.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)
deb: export MAINTAINER := $(MAINTAINER)

HARDENED := $(BUILD)/hardened
debian_flags = $$(DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --get $(1))

.PHONY: install uninstall deb

install: $(if $(PROGRAM),,all)
	@scripts/install add "$${PROGRAM:-$(BUILD)/payops}"

uninstall:
	@scripts/install remove

deb:
	@scripts/packages build deb
ifndef PROGRAM
	@$(MAKE) -s -j$(JOBS) BUILD=$(HARDENED) $(foreach name,CFLAGS CPPFLAGS LDFLAGS,$(name)="$(call debian_flags,$(name))")
endif
	@scripts/deb "$${PROGRAM:-$(HARDENED)/payops}" '$(BUILD)'
