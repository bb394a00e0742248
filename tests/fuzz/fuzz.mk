# `make fuzz` runs libFuzzer under ASan and UBSan on each gauge format, from seeds that our writers make.
# It then fuzzes the readers of runs, from small ones and from the suite runs in results/.
# `make fuzz-nersc` or `make fuzz-runs` runs one. Corpora and any failing input stay in $(FUZZ)/FORMAT.

FUZZ_CC ?= clang-22
FUZZ_SECONDS ?= 30
FUZZ := $(BUILD)/fuzz
FUZZ_FORMATS := nersc milc ildg scidac openqcd ddalphaamg vogt
FUZZ_OBJECTS := $(patsubst %.c,$(FUZZ)/objects/%.o,tests/fuzz/gauge_read.c $(wildcard core/*.c core/files/*.c))
# Without OpenMP, so that an input always takes the same path.
FUZZ_FLAGS := -std=c23 -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

$(FUZZ)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(PROJECT_CPPFLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(FUZZ)/gauge_read: $(FUZZ_OBJECTS)
	$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $^ $(PROJECT_LIBS)

$(FUZZ)/make_seeds: $(call objects,tests/fuzz/make_seeds.c) $(CORE)
	@mkdir -p $(@D)
	$(LINK)

# The rest of the engine is linked as it was built.
FUZZ_RUN_OBJECTS := $(patsubst %.c,$(FUZZ)/objects/%.o,tests/fuzz/run_read.c tests/support/readers.c \
	$(wildcard harness/runs/*.c harness/report/*.c) harness/jobs/suite/score.c harness/support/json.c harness/runs/label.c)

$(FUZZ)/run_read: $(FUZZ_RUN_OBJECTS) $(BUILD)/objects/engine.a
	$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $^ $(PROJECT_LIBS) $(shell $(CC) -print-file-name=libgomp.so)

.PHONY: fuzz fuzz-runs $(FUZZ_FORMATS:%=fuzz-%)
fuzz: $(FUZZ_FORMATS:%=fuzz-%) fuzz-runs

SEED_CASE := --backend cpu --lattice 4 --results $(FUZZ)/runs --json

fuzz-runs: $(FUZZ)/run_read $(BUILD)/quarkmark
	@mkdir -p $(FUZZ)/runs/corpus
	cp results/*/suite-*.json $(FUZZ)/runs/corpus
	$(BUILD)/quarkmark bench su3-na --set recon=18,12 --brief $(SEED_CASE) >$(FUZZ)/runs/corpus/axes
	$(BUILD)/quarkmark bench triad --device all --counters $(SEED_CASE) >$(FUZZ)/runs/corpus/node
	$(BUILD)/quarkmark solve --kappa 0.19,0.2 --csw 1 --restart 4 $(SEED_CASE) >$(FUZZ)/runs/corpus/solves
	cd $(FUZZ)/runs && ../run_read -max_total_time=$(FUZZ_SECONDS) -timeout=10 -entropic_scale_per_exec_time=1 \
		-verbosity=0 -print_funcs=0 -print_final_stats=1 corpus

$(FUZZ_FORMATS:%=fuzz-%): fuzz-%: $(FUZZ)/gauge_read $(FUZZ)/make_seeds
	$(FUZZ)/make_seeds $* $(FUZZ)/$*/corpus
	cd $(FUZZ)/$* && ../gauge_read -max_total_time=$(FUZZ_SECONDS) -timeout=10 -malloc_limit_mb=64 \
		-dict=$(abspath tests/fuzz/gauge.dict) -verbosity=0 -print_funcs=0 -print_final_stats=1 corpus

-include $(FUZZ_OBJECTS:.o=.d) $(FUZZ_RUN_OBJECTS:.o=.d)
