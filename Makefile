# Shortcuts around CMake. BUILD is the build folder, and OPTIONS go to cmake.
BUILD ?= build
PREFIX ?= /usr/local
OPTIONS ?=

.PHONY: all library demo test test-networks test-fabrics install package bench clean configure

all library: configure
	cmake --build $(BUILD) $(if $(filter library,$@),--target product)

configure:
	@cmake/install-packages $(if $(filter test,$(MAKECMDGOALS)),build test,build) $(filter package bench,$(MAKECMDGOALS))
	cmake -S . -B $(BUILD) -G Ninja $(OPTIONS)

demo: configure
	cmake --build $(BUILD) --target mpiexec heat
	$(BUILD)/bin/mpiexec -n 4 $(BUILD)/examples/heat heat.ppm

test: all
	ctest --test-dir $(BUILD) --output-on-failure --parallel $(shell nproc)

# Again over TCP, and over a mix of that and shared memory. The tests left out choose their own transports.
AGAIN = FERRY_INTERFACES=lo ctest --test-dir $(BUILD) --output-on-failure --parallel $(shell nproc) \
	--exclude-regex '^net-|:[01]$$|^tools-(install|launchers)'
test-networks: all test-fabrics
	FERRY_TRANSPORTS=tcp $(AGAIN)
	FERRY_RANKS_PER_HOST=2 $(AGAIN)

# Loading libfabric takes long, so these keep to few ranks. The last run demands every mode of registration.
FEW_RANKS = ^(coll|comm|conformance|object|p2p|rma|threads|type)-.*:2$$|^(comm|p2p)-.*:3$$|^dynamic-ports:2$$|^io-datareps:3$$
TRANSFERS = ^(p2p|rma)-.*:2$$
test-fabrics: all
	FERRY_TRANSPORTS=ofi FI_PROVIDER=tcp,net $(AGAIN) --tests-regex '$(FEW_RANKS)'
	FERRY_TRANSPORTS=ofi FI_PROVIDER='udp;ofi_rxd' FI_OFI_RXD_MAX_UNACKED=32 $(AGAIN) --tests-regex '$(TRANSFERS)'
	FERRY_TRANSPORTS=ofi FI_PROVIDER=tcp,net LD_LIBRARY_PATH=$(abspath $(BUILD))/tests/strict $(AGAIN) --tests-regex '$(TRANSFERS)'

install: library
	cmake --install $(BUILD) --prefix $(abspath $(PREFIX))

package: library
	cd $(BUILD) && cpack

# BENCH goes to bench/compare.py: for example, BENCH="--rounds 1 --peers intel". A missed target is no error here.
bench: library
	python3 bench/compare.py --ferry $(BUILD) $(BENCH) | tee $(BUILD)/ratios.txt
	python3 bench/compare.py --ferry $(BUILD) --cases bench/sizes.txt $(BENCH) | tee $(BUILD)/sizes.txt
	python3 bench/plot.py ratios $(BUILD)/ratios.txt docs/ratios.svg
	python3 bench/plot.py sizes $(BUILD)/sizes.txt docs/sizes.svg

clean:
	rm -rf $(BUILD)
