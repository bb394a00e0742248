# Copy into .gitlab-ci.yml. Both jobs compare a merge request with its base, and show each case as a test.
.both-builds:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  image: condaforge/miniforge3
  before_script:
    - conda env create -q -f environment.yml
    - '[ -z "$CUDA_PACKAGES" ] || conda install -qy -n quarkmark $CUDA_PACKAGES'
    - source activate quarkmark
    - export CUDA_HOME="$CONDA_PREFIX/targets/x86_64-linux"
    - mkdir old && git archive "$CI_MERGE_REQUEST_DIFF_BASE_SHA" | tar -x -C old
    - make -C old -j"$(nproc)" build/quarkmark
    - make -j"$(nproc)" build/quarkmark
  artifacts:
    when: always
    reports:
      junit: gate.xml

# The two builds run in turn, so the noise of a shared runner falls on both.
speed:
  extends: .both-builds
  variables:
    CASES: su3-nn landau-or dslash --lattice 16 --backend cpu
  script:
    - >-
      build/quarkmark compare --format junit --output gate.xml --run
      "old/build/quarkmark bench $CASES --brief --json"
      "build/quarkmark bench $CASES --brief --json"

# New spills or lost occupancy in the CUDA kernels. It needs no GPU.
registers:
  extends: .both-builds
  variables:
    CUDA_PACKAGES: cuda-nvrtc-dev cuda-cudart-dev
    CASES: su3-nn landau-or dslash --arch sm_90 --cover default
  script:
    - old/build/quarkmark inspect $CASES --output old.json
    - build/quarkmark inspect $CASES --output new.json
    - build/quarkmark compare old.json new.json --format junit --output gate.xml
