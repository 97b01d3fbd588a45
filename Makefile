# Shortcuts around CMake. BUILD is the build folder, and OPTIONS go to cmake.
BUILD ?= build
PREFIX ?= /usr/local
OPTIONS ?=

.PHONY: all library demo test install package clean configure

all library: configure
	cmake --build $(BUILD) $(if $(filter library,$@),--target product)

configure:
	@cmake/install-packages $(if $(filter test,$(MAKECMDGOALS)),build test,build) $(filter package,$(MAKECMDGOALS))
	cmake -S . -B $(BUILD) -G Ninja $(OPTIONS)

demo: configure
	cmake --build $(BUILD) --target mpiexec heat
	$(BUILD)/bin/mpiexec -n 4 $(BUILD)/examples/heat heat.ppm

test: all
	ctest --test-dir $(BUILD) --output-on-failure --parallel $(shell nproc)

install: library
	cmake --install $(BUILD) --prefix $(abspath $(PREFIX))

package: library
	cd $(BUILD) && cpack

clean:
	rm -rf $(BUILD)
