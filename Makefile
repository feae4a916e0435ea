# Short ways in. Each target first installs what it needs and does not find (scripts/set-up.sh).
#
#   make run [A=a.mtx] [B=b.mtx] [C=c.mtx] [ARGS=...]   multiply, by default a small example by itself
#   make test                                           build and run the tests
#   make install [PREFIX=/usr/local]                    install the library and the command line
#   make java                                           build the jar, into build/release/java/target
#   make docs                                           build the manual as a site, into build/site
#   make bench [ARGS=...]                               time rowmill and its peers; ARGS=--help lists the benchmarks
#   make lint                                           check formatting, lint, types and includes
#   make wheels                                         build the manylinux wheels, into dist
#   make package                                        build a release for every GPU: the archive, the jar, the wheels
#
# PRESET names one of CMakePresets.json.

PRESET = release
PREFIX = /usr/local
A = examples/paths.mtx
B =
C = build/product.mtx
ARGS =

build = build/$(PRESET)
venv = $(CURDIR)/build/venv/bin
export PATH := $(venv):$(PATH)
# With a shell named, make hands it every command, so that all are found on the new PATH.
SHELL = /bin/bash

# A path as one word for the shell. Not every shell expands the tilde in NAME=~/file.
path = "$(subst :~/,$(HOME)/,$(if $(filter ~/%,$(firstword $1)),:)$1)"
configure = cmake --preset $(PRESET)
# Neither Python nor Java loads a library that needs AddressSanitizer.
bindings = $(if $(filter sanitize,$(PRESET)),OFF,ON)
without_tests = -DROWMILL_TESTS=OFF -DROWMILL_PYTHON=OFF -DROWMILL_JAVA=OFF
with_tests = -DROWMILL_TESTS=ON -DROWMILL_PYTHON=$(bindings) -DROWMILL_JAVA=$(bindings) -DROWMILL_MPI=ON \
  -DPython3_EXECUTABLE="$(venv)/python"

.PHONY: run test install java docs bench lint wheels package
.NOTPARALLEL:

run:
	@scripts/set-up.sh build
	$(configure) $(without_tests) -DROWMILL_THIS_MACHINE=ON
	cmake --build --preset $(PRESET) --target rowmill_cli
	$(build)/rowmill multiply $(call path,$(A)) $(if $(B),$(call path,$(B))) -o $(call path,$(C)) $(ARGS)

install:
	@scripts/set-up.sh build
	$(configure) $(without_tests)
	cmake --build --preset $(PRESET)
	cmake --install $(build) --prefix $(call path,$(PREFIX))

docs:
	@scripts/set-up.sh docs
	NO_MKDOCS_2_WARNING=1 mkdocs build --strict
	@echo "The manual is build/site/index.html"

wheels:
	@scripts/set-up.sh build
	scripts/build-wheels.sh $(if $(filter cpu,$(PRESET)),-DROWMILL_CUDA=OFF)

package: PRESET = package
package: java
	cmake --build --preset $(PRESET) --target package
	@if command -v micromamba mamba conda >/dev/null; then $(MAKE) wheels PRESET=$(PRESET); else \
	  echo "The wheels are left out: install micromamba, mamba or conda, and run 'make wheels'." >&2; fi

test:
	@scripts/set-up.sh build test java bench
	$(configure) $(with_tests)
	cmake --build --preset $(PRESET)
	ctest --preset $(PRESET) --parallel $$(nproc)

java:
	@scripts/set-up.sh build java
	$(configure) -DROWMILL_TESTS=OFF -DROWMILL_JAVA=ON
	cmake --build --preset $(PRESET) --target jar

bench:
	@scripts/set-up.sh build bench
	$(configure) -DROWMILL_TESTS=OFF
	cmake --build --preset $(PRESET) --target benchmarks
	python bench/run.py --programs $(build)/bench $(ARGS)

lint:
	@scripts/set-up.sh build test java bench lint
	$(configure) $(with_tests)
	.ci/lint $(build)
