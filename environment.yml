# All that quarkmark needs, for users without root:
#   micromamba create -f environment.yml && micromamba activate quarkmark
#   make install PREFIX=$CONDA_PREFIX
name: quarkmark
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc>=16
  - binutils
  - make
  - pkg-config
  - libhwloc
  - libxml2-devel
  - jansson
  - zlib
  - nettle
  - fftw
  # Only these builds come with headers and pkg-config files.
  - libblas=*=*netlib
  - liblapacke=*=*netlib
  - gnuplot
  - cmocka
