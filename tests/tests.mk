# Each test_NAME.c, in the directory that mirrors its subject, is one cmocka program, which `make run-test_NAME` builds and runs.

# These exercise third-party compilers more than the host code.
DEVICE_TESTS := test_on_cuda test_on_oclgrind test_on_opencl test_on_nvrtc test_scripts
# The slowest start first, so that no processor is left idle at the end.
SLOW_TESTS := test_on_cpu $(DEVICE_TESTS) test_cuda_jobs test_verifier
TEST_SOURCES := $(wildcard tests/*/test_*.c tests/*/*/test_*.c)
TESTS := $(SLOW_TESTS) $(filter-out $(SLOW_TESTS),$(sort $(basename $(notdir $(TEST_SOURCES)))))
HOST_TESTS := $(filter-out $(DEVICE_TESTS),$(TESTS))

TEST_SUPPORT := $(call objects,$(wildcard tests/support/*.c))
BROKEN := $(BUILD)/tests/quarkmark-broken
DEEP_HALO := $(BUILD)/tests/quarkmark-deep-halo
EXAMPLES := $(BUILD)/examples/fix_gauge $(BUILD)/tests/milc_application
TEST_NEEDS := $(BUILD)/quarkmark $(EXAMPLES) $(BUILD)/quarkmark.1 $(BUILD)/relocatable/quarkmark $(BROKEN) $(EMULATOR) \
	$(MPI_PROGRAMS) $(if $(HAVE_MPI),$(DEEP_HALO)) $(BUILD)/tests/launcher

.PHONY: test test-full test-programs run-tests run-host-tests lint run-lint

# These start a second make, which sees the packages that were just installed. Without the simulators, the
# tests that need them are skipped.
test test-full:
	@scripts/packages install build test simulators || scripts/packages check build test
	+@$(if $(filter test-full,$@),QUARKMARK_TEST_FULL=1) $(PARALLEL_MAKE) run-tests

lint:
	@scripts/packages install build test simulators lint
	+@$(PARALLEL_MAKE) run-lint

test-programs: $(TESTS:%=$(BUILD)/tests/%) $(TEST_NEEDS)

run-tests: test-programs
	@scripts/run-tests $(JOBS) $(TESTS:%=$(BUILD)/tests/%)

run-host-tests:
	+@$(PARALLEL_MAKE) run-tests TESTS='$(HOST_TESTS)'

run-test_%: $(BUILD)/tests/test_% $(TEST_NEEDS)
	OMP_WAIT_POLICY=passive $<

run-lint: $(BUILD)/tests/device_units
	@scripts/lint $(JOBS) $< '$(PROJECT_CPPFLAGS) $(MPI_CPPFLAGS) -Iharness/api -Itests/milc -std=c23 -fopenmp' \
		$(filter-out $(LEFT_OUT) $(if $(HAVE_MPI),,harness/process/mpi/%) $(if $(HAVE_CUDA),,tests/emulator/%) $(if $(HAVE_OPENCL),,tests/mocks/amd%),$(shell find core variants kernels harness tests examples -name '*.c'))

$(foreach source,$(TEST_SOURCES),$(eval $(BUILD)/tests/$(basename $(notdir $(source))): $(call objects,$(source))))

$(BUILD)/tests/test_%: $(TEST_SUPPORT) $(ENGINE) $(KERNELS)
	@mkdir -p $(@D)
	$(LINK) -lcmocka

$(BUILD)/tests/device_units: $(call objects,tests/tools/device_units.c) $(ENGINE) $(KERNELS)
	@mkdir -p $(@D)
	$(LINK)

# As a user would build them: one against the shared library, and one against the static. The public header needs only
# C11.
USER_COMPILE = @mkdir -p $(@D) && export PKG_CONFIG_PATH=$(BUILD) && \
	eval "$(CC) -std=c11 $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) $(1)"

$(BUILD)/examples/%: examples/%.c $(LIBRARY)
	$(call USER_COMPILE,$$(pkg-config --cflags --libs quarkmark))

$(BUILD)/tests/milc_application: $(wildcard tests/milc/*) examples/milc_gaugefix.c $(LIBRARY)
	$(call USER_COMPILE,-Itests/milc $$(pkg-config --cflags --libs --static quarkmark | sed s/-lquarkmark/-l:libquarkmark.a/))

# The real program around a list of kernels with known faults.
$(BROKEN): $(CLI) $(ENGINE) $(call objects,tests/broken/list.c) $(BUILD)/tests/embedded.o
	$(LINK)

# quarkmark-mpi around a list of kernels with three-link hops.
$(DEEP_HALO): $(CLI) $(filter-out $(KERNELS),$(MPI_ENGINE)) $(call objects,tests/deep_halo/list.c) $(BUILD)/tests/embedded.o
	$(LINK) $(MPI_LIBS)

$(BUILD)/tests/embedded.o: $(DEVICE_SOURCES) $(PLOTS) tests/broken/device.h tests/deep_halo/device.h scripts/embed $(BUILD)/flags
	$(EMBED)
