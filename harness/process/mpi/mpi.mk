# quarkmark-mpi: the same commands, with core/comm.h on MPI. MPICC names another implementation's wrapper, as in
# MPICC=mpicc.mpich, and MPIEXEC its launcher if that does not lie beside it. HAVE_MPI= leaves it out.
MPICC ?= mpicc
MPIEXEC ?= $(subst mpicc,mpiexec,$(MPICC))
MPI_WORDS := $(shell $(MPICC) -show 2>/dev/null)
HAVE_MPI ?= $(if $(MPI_WORDS),1)
MPI_CPPFLAGS := $(patsubst -I%,-isystem %,$(filter -I%,$(MPI_WORDS)))
MPI_LIBS := $(filter -L% -l% -Wl%,$(MPI_WORDS))
MPI_OBJECTS := $(call objects,$(wildcard harness/process/mpi/*.c))
# Everything but the command line, with MPI's versions in place of those for one process.
MPI_ENGINE := $(MPI_OBJECTS) $(filter-out %_serial.o %/supervisor.o,$(ENGINE)) $(KERNELS)
MPI_PROGRAMS := $(if $(HAVE_MPI),$(BUILD)/quarkmark-mpi)

all: $(MPI_PROGRAMS)

$(BUILD)/mpi-flags: FORCE
	@mkdir -p $(@D)
	@echo '$(MPI_WORDS)' | cmp -s - $@ || echo '$(MPI_WORDS)' > $@

$(MPI_OBJECTS): $(BUILD)/mpi-flags
$(MPI_OBJECTS): private PROJECT_CPPFLAGS += $(MPI_CPPFLAGS)

$(BUILD)/quarkmark-mpi: $(CLI) $(MPI_ENGINE)
	$(LINK) $(MPI_LIBS)
	@echo 'Built $@ with the MPI of $(MPICC).'

# The launcher that belongs to the library, for tests/support/mpi.h.
$(BUILD)/tests/launcher: FORCE
	@mkdir -p $(@D)
	@$(if $(HAVE_MPI),command -v $(MPIEXEC),true) >$@ || true
