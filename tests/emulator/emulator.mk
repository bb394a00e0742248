# The emulated CUDA driver, laid out as a toolkit that scripts/emulated-gpu names in CUDA_HOME. It ignores CFLAGS:
# sanitizers cannot follow its fibers, and every build of one source then shares one compile cache.
EMULATOR_DIRECTORY := $(BUILD)/tests/emulator/lib
REAL_NVRTC := $(firstword $(wildcard $(foreach directory,$(CUDA_HOME)/lib64 $(CUDA_HOME)/lib /usr/lib/*-linux-gnu, \
	$(directory)/libnvrtc.so.13 $(directory)/libnvrtc.so.12)))
EMULATOR := $(if $(HAVE_CUDA),$(addprefix $(EMULATOR_DIRECTORY)/,libcuda.so.1 libcufft.so.12 libnvrtc.so.13))
EMULATOR_LINK = @mkdir -p $(@D) && $(CC) $(PROJECT_CPPFLAGS) -std=c23 -O2 $(WARNINGS) $(filter -Werror,$(CFLAGS)) \
	-fcf-protection=none -fPIC -shared -Wl,-Bsymbolic -o $@ $(filter %.c,$^)

.PHONY: emulator
emulator: $(EMULATOR)
	@$(if $(HAVE_CUDA),:,echo 'The emulated GPU needs the CUDA Toolkit, which is not in $(CUDA_HOME).' >&2; exit 1)

$(EMULATOR_DIRECTORY)/libcuda.so.1: $(filter-out %/nvrtc.c,$(wildcard tests/emulator/*.[ch]))
	$(EMULATOR_LINK) -Wl,-soname,libcuda.so.1 $(shell pkg-config --libs fftw3 fftw3f)

$(EMULATOR_DIRECTORY)/libcufft.so.12: $(EMULATOR_DIRECTORY)/libcuda.so.1
	@ln -sf libcuda.so.1 $@

# RPATH, unlike RUNPATH, comes before LD_LIBRARY_PATH, where this library has the real one's name.
$(EMULATOR_DIRECTORY)/libnvrtc.so.13: $(addprefix tests/emulator/,nvrtc.c kernel_abi.h cuda_builtins.cuh)
	$(EMULATOR_LINK) -Wl,--no-as-needed,--disable-new-dtags,-rpath,$(dir $(REAL_NVRTC)) $(REAL_NVRTC)
