# `make` builds build/quarkmark and installs nothing. docs/testing.md and docs/install.md list the other targets.

BUILD ?= build
CFLAGS ?= -O3 -g
CUDA_HOME ?= /usr/local/cuda
JOBS ?= $(shell nproc)
QUARKMARK_TEST_DATA ?= ../shared
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
OBJCOPY ?= objcopy

VERSION := $(shell sed -n 's/.*QUARKMARK_VERSION "\(.*\)"/\1/p' core/common.h)
# Its number rises when a program linked against the previous library would break.
SONAME := libquarkmark.so.0

# In C an enumeration constant is an int, so clang's warning about its use beside a double is off.
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wno-missing-field-initializers -Wno-enum-float-conversion
LIBRARIES := hwloc jansson zlib nettle fftw3 fftw3f lapacke
HAVE_OPENCL ?= $(shell pkg-config --exists OpenCL 2>/dev/null && echo 1)
HAVE_PAPI ?= $(shell pkg-config --exists papi 2>/dev/null && echo 1)
HAVE_CUDA ?= $(if $(wildcard $(CUDA_HOME)/include/nvrtc.h /usr/include/nvrtc.h),1)
FOUND_LIBRARIES := $(LIBRARIES) $(if $(HAVE_OPENCL),OpenCL) $(if $(HAVE_PAPI),papi)

PROJECT_CPPFLAGS := -I. -D_GNU_SOURCE $(shell pkg-config --cflags $(FOUND_LIBRARIES) 2>/dev/null) \
	$(if $(HAVE_OPENCL),-DHAVE_OPENCL) $(if $(HAVE_PAPI),-DHAVE_PAPI) \
	$(if $(HAVE_CUDA),-DHAVE_CUDA -isystem $(CUDA_HOME)/include)
# Without the last option, gcc checks every complex product for infinities.
PROJECT_CFLAGS := -std=c23 -fopenmp -fPIC -fno-semantic-interposition -fno-math-errno $(WARNINGS) -fcx-limited-range
PROJECT_LIBS := $(shell pkg-config --libs $(FOUND_LIBRARIES) 2>/dev/null) -ldl -lm
COMPILE = $(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS)
LINK = @$(CC) -fopenmp $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS)
EMBED = @mkdir -p $(@D) && scripts/embed $(filter %.h %.gp,$^) | $(COMPILE) -xc -c -o $@ -
PARALLEL_MAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

LEFT_OUT := $(if $(HAVE_OPENCL),,variants/backends/opencl%) $(if $(HAVE_CUDA),,variants/backends/cuda%)
CORE_SOURCES := $(wildcard core/*.c core/*/*.c)
ENGINE_SOURCES := $(CORE_SOURCES) $(filter-out $(LEFT_OUT),$(wildcard variants/*.c variants/*/*.c)) \
	$(filter-out harness/cli/% harness/process/mpi/%,$(wildcard kernels/*/*.c harness/*.c harness/*/*.c harness/*/*/*.c))
CLI_SOURCES := $(wildcard harness/cli/*.c)
# Every header that a kernel's source, or a user's description of one, includes. They are built into the program.
DEVICE_SOURCES := $(wildcard variants/device/*.h kernels/*/device*.h core/*.h core/geometry/*.h) core/reference/matrix.h variants/kernel.h
PLOTS := $(wildcard plots/*.gp)

found = $(if $(1),found,not found)
objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))
CORE := $(call objects,$(CORE_SOURCES))
ENGINE := $(call objects,$(ENGINE_SOURCES))
CLI := $(call objects,$(CLI_SOURCES))
API := $(call objects,$(wildcard harness/api/*.c))
KERNELS := $(call objects,kernels/list.c) $(BUILD)/embedded.o

.PHONY: all core library install uninstall dist clean demo bundle gpu-check FORCE
.DELETE_ON_ERROR:
.SECONDARY:

LIBRARY := $(addprefix $(BUILD)/,libquarkmark.so libquarkmark.a include/quarkmark.h quarkmark.pc)

all: $(BUILD)/quarkmark $(LIBRARY)
library: $(LIBRARY)
core: $(CORE)

$(BUILD)/quarkmark: $(CLI) $(ENGINE) $(KERNELS)
	$(LINK)
	@echo 'Built $@. CUDA: $(if $(HAVE_CUDA),found,not found in $(CUDA_HOME)). OpenCL: $(call found,$(HAVE_OPENCL)).' \
		'PAPI: $(call found,$(HAVE_PAPI)). MPI: $(call found,$(HAVE_MPI)).'

# Rewritten only when the flags change, which rebuilds everything.
$(BUILD)/flags: FORCE
	@scripts/check-compiler $(CC)
	@scripts/packages check build
	@mkdir -p $(@D)
	@echo '$(COMPILE)' | cmp -s - $@ || echo '$(COMPILE)' > $@

$(BUILD)/objects/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo 'CC $<'
	@$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/embedded.o: $(DEVICE_SOURCES) $(PLOTS) scripts/embed $(BUILD)/flags
	$(EMBED)

$(BUILD)/objects/engine.a: $(filter-out $(API),$(ENGINE)) $(KERNELS)
	@rm -f $@ && $(AR) rcs $@ $^

# The public calls and only what they need of the engine, as one object whose other names are its own.
$(BUILD)/objects/quarkmark.o: $(API) $(BUILD)/objects/engine.a
	@$(CC) -r -nostdlib -Wl,-d -o $@ $^
	@$(OBJCOPY) --wildcard --keep-global-symbol='qm_*' $@

$(BUILD)/libquarkmark.a: $(BUILD)/objects/quarkmark.o
	@rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/$(SONAME): $(BUILD)/objects/quarkmark.o
	$(LINK) -shared -Wl,-soname,$(SONAME)

$(BUILD)/libquarkmark.so: $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@

$(BUILD)/include/quarkmark.h: harness/api/quarkmark.h
	@install -D -m 644 $< $@

INSTALLER = BUILD='$(BUILD)' VERSION=$(VERSION) SONAME=$(SONAME) PRIVATE_LIBS='$(PROJECT_LIBS) -fopenmp' \
	DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' LIBDIR='$(LIBDIR)' scripts/install

$(BUILD)/quarkmark.pc: scripts/install core/common.h $(BUILD)/flags
	@$(INSTALLER) describe-build >$@

$(BUILD)/quarkmark.1: $(BUILD)/quarkmark
	@$< --manual >$@

install: all $(BUILD)/quarkmark.1
	@$(INSTALLER) install

uninstall:
	@$(INSTALLER) uninstall

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=quarkmark-$(VERSION)/ -o $(BUILD)/quarkmark-$(VERSION).tar.gz HEAD

DEMO_GAUGE := $(wildcard $(QUARKMARK_TEST_DATA)/gauge-files/beta6_16x16x16x16.nersc)

demo:
	@scripts/packages install build plots
	+@$(PARALLEL_MAKE) $(BUILD)/quarkmark
	@$(if $(DEMO_GAUGE),,echo 'QUARKMARK_TEST_DATA holds no 16^4 configuration, so the links are random.')
	$(BUILD)/quarkmark tune landau-or su3-nn $(if $(DEMO_GAUGE),--gauge $(DEMO_GAUGE),--lattice 16) --budget 75 \
		--output $(BUILD)/demo-tune.json
	$(BUILD)/quarkmark bench su3-nn --lattice 4,8,12,16,24 --output $(BUILD)/demo-sizes.json >/dev/null
	$(BUILD)/quarkmark best landau-or --lattice 16
	$(BUILD)/quarkmark report $(BUILD)/demo-tune.json $(BUILD)/demo-sizes.json --output $(BUILD)/report.html

# RPATH, unlike RUNPATH, also serves the libraries' own libraries.
$(BUILD)/relocatable/quarkmark: $(CLI) $(ENGINE) $(KERNELS)
	@mkdir -p $(@D)
	$(LINK) -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib'

bundle: $(BUILD)/relocatable/quarkmark
	@$(if $(HAVE_CUDA),,echo 'No CUDA Toolkit in $(CUDA_HOME): this bundle has no cuda backend.')
	@scripts/bundle $< $(BUILD)/quarkmark-bundle.tar.gz

gpu-check: $(BUILD)/quarkmark
	@scripts/gpu-check $< $(BUILD)

clean:
	rm -rf $(BUILD)

-include harness/process/mpi/mpi.mk tests/emulator/emulator.mk tests/tests.mk tests/fuzz/fuzz.mk
-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
