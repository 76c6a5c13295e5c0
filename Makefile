# Short names for the usual work. CMake does the building; see CONTRIBUTING.md.

BUILD ?= build
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

VENV := .venv
PYTHON := $(VENV)/bin/python
PYTEST := $(PYTHON) -m pytest -q --numprocesses $(JOBS)
SANITIZED := $(BUILD)-sanitized
SANITIZERS := address,undefined
KERNEL_TESTS := $(basename $(notdir $(wildcard tests/c/test_cpu_*.c))) test_random_graphs
CTEST_KERNELS := ULNA_TEST_GRAPHS=100 \
    ctest --parallel $(JOBS) --output-on-failure -R '^test_(cpu_|random_graphs)'
TEST_FLAGS := -DULNA_BUILD_TESTS=ON -DULNA_BUILD_PYTHON=ON
THREAD_TESTS := test_concurrency test_cpu_threads test_queue test_workers
THREAD_FLAGS := -DULNA_BUILD_TESTS=ON -DULNA_SANITIZE=thread -DULNA_WITH_ONNX=OFF \
    -DULNA_WITH_GRAPHDEF=OFF -DULNA_WITH_ARMNN=OFF -DULNA_WITH_OPENCL=OFF -DULNA_BUILD_CLI=OFF \
    -DULNA_WITH_GGUF=OFF -DULNA_BUILD_INTEGRATIONS=OFF \
    -DCMAKE_BUILD_TYPE=None "-DCMAKE_C_FLAGS=-Og -w"
C_FILES = $(shell find bench cli examples include integrations python src tests -name '*.[ch]' -o -name '*.cl' -o -name '*.[ch]pp')
FUZZ ?= tflite
FUZZ_SECONDS ?= 1200
FUZZER := fuzz_$(or $(filter npy caches,$(FUZZ)),model)
FUZZ_FLAGS := -DULNA_FUZZ=ON -DULNA_SANITIZE=$(SANITIZERS) -DCMAKE_C_COMPILER=clang \
    -DULNA_BUILD_CLI=OFF -DULNA_BUILD_INTEGRATIONS=OFF \
    -DCMAKE_BUILD_TYPE=None "-DCMAKE_C_FLAGS=-O1 -w"

# $(call cmake,FOLDER,FLAGS[,TARGETS]) configures and builds. A folder keeps its first generator.
define cmake
	@cmake -S . -B $(1) --log-level=WARNING $(2) $(CMAKE_FLAGS) \
	    $(if $(wildcard $(1)/CMakeCache.txt),,$(if $(shell command -v ninja),-G Ninja))
	@cmake --build $(1) --parallel $(JOBS) $(if $(3),--target $(3))
endef

# $(call cross,NAME,TRIPLE,DEBIAN_ARCHITECTURE,TARGETS[,FLAGS]) builds in build-NAME.
define cross
	@scripts/install_packages.sh build $(1)
	@test -d $(BUILD)-$(1)/libraries || scripts/fetch_packages.sh $(3) $(BUILD)-$(1)/libraries \
	    libcjson1 libcjson-dev libcmocka0 libcmocka-dev libstb0 libstb-dev
	$(call cmake,$(BUILD)-$(1),-DCMAKE_TOOLCHAIN_FILE=cmake/arm-linux.cmake -DULNA_TRIPLE=$(2) \
	    -DULNA_LIBRARIES=$(abspath $(BUILD)-$(1)/libraries) $(5),$(4))
endef
aarch64 = $(call cross,aarch64,aarch64-linux-gnu,arm64,$(1),$(2))
armhf = $(call cross,armhf,arm-linux-gnueabihf,armhf,$(1),$(2))
# Emulation is slow, so each core tries only the kernels that it would choose.
ctest_as = QEMU_CPU=$(1) ULNA_TEST_BEST_ISA=1 $(CTEST_KERNELS)
ARMHF_PROGRAM = qemu-arm -L /usr/arm-linux-gnueabihf \
    -E LD_LIBRARY_PATH=$(abspath $(BUILD)-armhf)/libraries/usr/lib/arm-linux-gnueabihf \
    $(abspath $(BUILD)-armhf)/ulna
# SME2 needs Clang, with its run-time library for AArch64, and a newer qemu than Debian 12's.
SME2 := $(abspath $(BUILD)-sme2)
SME2_FLAGS = -DULNA_BUILD_TESTS=ON -DCMAKE_C_COMPILER=clang-22 \
    -DULNA_QEMU=$(SME2)/qemu/usr/bin/qemu-aarch64 "-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld-22 \
    $(SME2)/runtime/usr/lib/llvm-22/lib/clang/22/lib/linux/libclang_rt.builtins-aarch64.a"
sme2_core = max,sme-default-vector-length=$(1)

# The peers report to their makers unless they are told not to.
export ORT_DISABLE_TELEMETRY := 1
export OPENVINO_TELEMETRY_OPTOUT := 1

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all demo install deb test test-sanitized test-avx512 test-large lint format docs bench clean help with-tests
.PHONY: test-clients test-nnapi-specs test-packages
.PHONY: abi fuzz wheel test-threads arm armhf test-arm test-sme2 bench-arm bench-kernels bench-partition
.PHONY: bench-speech bench-language bench-operators bench-quantized

all: ## build build/ulna, build/libulna.so and build/libulna.a
	@scripts/install_packages.sh build
	$(call cmake,$(BUILD),,products)

arm: ## cross-compile them for AArch64, in build-aarch64/
	$(call aarch64,products)

armhf: ## and for 32-bit Arm, in build-armhf/
	$(call armhf,products)

demo: all ## classify a picture with the bundled model
	$(BUILD)/ulna run examples/demo/shapes.tflite -i examples/demo/star.png \
	    --labels examples/demo/labels.txt

install: all ## install under PREFIX, and under DESTDIR if that is set
	cmake --install $(BUILD) --prefix $(PREFIX)

deb: all ## build a Debian package in build/
	@scripts/install_packages.sh deb
	cd $(BUILD) && cpack

wheel: ## build a Python wheel in build/
	@scripts/install_packages.sh build python
	test -x $(PYTHON) || python3 -m venv $(VENV)
	$(PYTHON) -m pip wheel --no-deps --wheel-dir $(BUILD) .

with-tests:
	@scripts/install_packages.sh build test
	$(call cmake,$(BUILD),$(TEST_FLAGS))

test: with-tests $(VENV)/tosa.installed ## run the C and Python tests
	cd $(BUILD) && ctest --parallel $(JOBS) --output-on-failure
	ULNA_BUILD=$(BUILD) $(PYTEST)

# Python loads the library, so the sanitizer must be there first, and be blind to Python's leaks.
test-sanitized: $(VENV)/tosa.installed ## run them under ASan and UBSan
	@scripts/install_packages.sh build test
	$(call cmake,$(SANITIZED),$(TEST_FLAGS) -DULNA_SANITIZE=$(SANITIZERS))
	cd $(SANITIZED) && ASAN_OPTIONS=allocator_may_return_null=1:intercept_tls_get_addr=0 \
	    ctest --parallel $(JOBS) --output-on-failure
	LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) libstdc++.so.6" \
	    ASAN_OPTIONS=detect_leaks=0:alloc_dealloc_mismatch=0:allocator_may_return_null=1 \
	    ULNA_BUILD=$(SANITIZED) $(PYTEST) --capture=sys

# Without address randomization, of which ThreadSanitizer bears less than some kernels apply.
test-threads: ## run the tests of concurrency under ThreadSanitizer
	@scripts/install_packages.sh build test
	$(call cmake,$(BUILD)-threads,$(THREAD_FLAGS),$(THREAD_TESTS))
	for test in $(THREAD_TESTS); do setarch -R $(BUILD)-threads/tests/c/$$test || exit; done

test-avx512: ## run the kernels' tests with AVX-512, VNNI and AMX simulated, on any AVX2 machine
	@scripts/install_packages.sh build test simde
	$(call cmake,$(BUILD)-simulated,-DULNA_BUILD_TESTS=ON -DULNA_SIMULATE_X86=ON,$(KERNEL_TESTS))
	cd $(BUILD)-simulated && $(CTEST_KERNELS)

test-arm: with-tests $(VENV)/test.installed ## test kernels and importers on Arm, under qemu if need be
ifneq ($(filter aarch64 arm%,$(shell uname -m)),)
	cd $(BUILD) && $(CTEST_KERNELS)
else
	$(call aarch64,$(KERNEL_TESTS) test_saving test_model_files,-DULNA_BUILD_TESTS=ON)
	cd $(BUILD)-aarch64 && $(call ctest_as,cortex-a53)
	cd $(BUILD)-aarch64 && $(call ctest_as,cortex-a76)
	cd $(BUILD)-aarch64 && $(call ctest_as,max)
	cd $(BUILD)-aarch64 && ctest --output-on-failure -R '^test_(saving|model_files)$$'
	$(call armhf,$(KERNEL_TESTS) test_old_hosts ulna_cli,-DULNA_BUILD_TESTS=ON)
	cd $(BUILD)-armhf && $(call ctest_as,cortex-a15)
	cd $(BUILD)-armhf && ctest --output-on-failure -R '^test_old_hosts$$'
	ULNA_BUILD=$(BUILD) ULNA_TEST_PROGRAM="$(ARMHF_PROGRAM)" \
	    $(PYTEST) tests/python/cli/test_every_importer.py
endif

test-sme2: ## test the kernels for SME2 at two vector lengths, and the Cortex-A55's, under qemu
	test -d $(SME2)/runtime || scripts/fetch_packages.sh arm64 $(SME2)/runtime libclang-rt-22-dev
	test -d $(SME2)/qemu || RELEASE=forky scripts/fetch_packages.sh \
	    "$$(dpkg --print-architecture)" $(SME2)/qemu qemu-user
	$(call cross,sme2,aarch64-linux-gnu,arm64,$(KERNEL_TESTS),$(SME2_FLAGS))
	cd $(SME2) && $(call ctest_as,$(call sme2_core,16))
	cd $(SME2) && $(call ctest_as,$(call sme2_core,64))
	cd $(SME2) && $(call ctest_as,cortex-a55)

fuzz: with-tests $(VENV)/tosa.installed ## fuzz FUZZ=tflite, onnx, graphdef, gguf, armnn, tosa, ulna, npy or caches
	@scripts/install_packages.sh fuzz
	$(call cmake,$(BUILD)-fuzz,$(FUZZ_FLAGS),$(FUZZER))
	test -d $(BUILD)-fuzz/seeds || \
	    ULNA_BUILD=$(BUILD) PYTHONPATH=$(BUILD)/python $(PYTHON) tests/fuzz/make_seeds.py \
	    $(BUILD)-fuzz/seeds
	cd $(BUILD)-fuzz && tests/fuzz/$(FUZZER) -max_total_time=$(FUZZ_SECONDS) -timeout=30 \
	    -entropic=0 seeds/$(FUZZ)

test-tosa: all $(VENV)/tosa.installed ## run the whole of TOSA's conformance suite
	ULNA_BUILD=$(BUILD) PYTHONPATH=tests/python $(PYTHON) -m tosa_format.conformance $(BUILD)/tosa

test-large: all $(VENV)/large.installed ## check published models, which it downloads
	ULNA_BUILD=$(BUILD) $(PYTHON) -m pytest tests/large

test-clients: all $(VENV)/test.installed ## run MODELS in TFLite's opaque host and NNAPI delegate
	@scripts/install_packages.sh test
	JOBS=$(JOBS) scripts/build_tflite_clients.sh $(BUILD)/clients
	ULNA_BUILD=$(BUILD) ULNA_MODELS="$(MODELS)" $(PYTHON) -m pytest -q tests/clients

# These packages' requirements clash, so each set has an environment of its own.
PACKAGE_SETS := clients exporters litert-torch
in_set = ULNA_BUILD=$(BUILD) $(BUILD)/venv-$(1)/bin/python -m pytest -q tests/packages/$(2)

$(BUILD)/venv-%/installed: requirements/%.txt
	python3 -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

test-packages: with-tests $(VENV)/test.installed $(PACKAGE_SETS:%=$(BUILD)/venv-%/installed) ## run real exporters and clients, Arm NN and a browser
	@scripts/install_packages.sh packages
	ULNA_BUILD=$(BUILD) $(PYTEST) tests/packages/test_report.py tests/python/integrations/test_armnn.py
	$(call in_set,exporters,test_exporters.py)
	$(call in_set,litert-torch,test_litert_torch.py)
	ULNA_LITERT_PYTHON=$(BUILD)/venv-litert-torch/bin/python $(call in_set,clients,test_clients.py)

test-nnapi-specs: all $(VENV)/test.installed ## run NNAPI's specifications, from the checkout AOSP
	ULNA_BUILD=$(BUILD) ULNA_NNAPI_LOG=0 PYTHONPATH=tests/python \
	    $(PYTHON) tests/clients/nnapi_specs.py $(AOSP)

lint: with-tests $(VENV)/lint.installed ## check format, static analysis, types, exports and the ABI
	@scripts/install_packages.sh lint
	@clang-format --dry-run --Werror $(C_FILES)
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m ruff check
	$(PYTHON) -m mypy
	shellcheck .ci/run scripts/*.sh
	scripts/check_library.sh $(BUILD)/libulna.so
	scripts/check_abi.sh $(BUILD)/libulna.so
	@scripts/tidy.sh $(BUILD) $(JOBS) $(filter %.c,$(C_FILES))

format: $(VENV)/lint.installed ## format all C and Python
	@scripts/install_packages.sh lint
	@clang-format -i $(C_FILES)
	$(PYTHON) -m ruff format

abi: all ## accept the public ABI as it stands
	@scripts/install_packages.sh lint
	scripts/check_abi.sh $(BUILD)/libulna.so --accept

docs: all ## write docs/operators.md from the code's tables
	python3 scripts/document_operators.py $(BUILD)/libulna.so docs/operators.md

bench: all $(VENV)/bench.installed ## race LiteRT, ONNX Runtime, OpenVINO, MNN and ncnn
	$(PYTHON) bench/make_suite.py $(BUILD)/suite
	$(PYTHON) bench/make_modern.py $(BUILD)/modern
	$(PYTHON) bench/race.py --ulna $(BUILD)/ulna --report $(BUILD)/bench $(BENCH_FLAGS) \
	    $(BUILD)/suite $(BUILD)/modern

bench-speech: $(VENV)/large.installed ## race ONNX Runtime on published models for speech and text
	@scripts/install_packages.sh build
	$(call cmake,$(BUILD),-DULNA_BUILD_PYTHON=ON)
	PYTHONPATH=$(BUILD)/python $(PYTHON) bench/speech.py --folder $(BUILD)/speech $(BENCH_FLAGS)

bench-language: $(VENV)/bench.installed ## race llama.cpp and onnxruntime-genai on MODELS
	@scripts/install_packages.sh build
	$(call cmake,$(BUILD),-DULNA_BUILD_PYTHON=ON)
	PYTHONPATH=$(BUILD)/python:tests/python $(PYTHON) bench/language.py \
	    $(or $(MODELS),billion) --folder $(BUILD)/language $(BENCH_FLAGS)

bench-quantized: $(VENV)/bench.installed ## quantize trained classifiers, and judge them on PICTURES
	@scripts/install_packages.sh build
	$(call cmake,$(BUILD),-DULNA_BUILD_PYTHON=ON)
	PYTHONPATH=$(BUILD)/python $(PYTHON) bench/quantized.py --folder $(BUILD)/quantized \
	    --ulna $(BUILD)/ulna $(or $(BENCH_FLAGS),classifiers $(PICTURES))

bench-operators: $(VENV)/test.installed ## race every operator and type, and list the slowest first
	@scripts/install_packages.sh build
	$(call cmake,$(BUILD),-DULNA_BUILD_PYTHON=ON)
	PYTHONPATH=$(BUILD)/python:tests/python $(PYTHON) bench/operators.py $(BENCH_FLAGS)

bench-partition: all $(VENV)/test.installed ## simulate the speed-up on 4 to 32 cores
	$(call cmake,$(BUILD),,time_partition)
	$(PYTHON) bench/make_suite.py $(BUILD)/suite
	$(PYTHON) bench/make_suite.py $(BUILD)/suite-batch8 --keras ResNet50 --batch 8
	$(BUILD)/time_partition --threads 4,8,16 $(BUILD)/suite/*
	$(BUILD)/time_partition --threads 32 $(BUILD)/suite-batch8/*

bench-kernels: ## time each kernel variant of the cpu back end, or those that match KERNELS
	@scripts/install_packages.sh build test
	$(call cmake,$(BUILD),$(TEST_FLAGS),bench_kernels)
	$(BUILD)/tests/c/bench_kernels '$(or $(KERNELS),*)'

bench-arm: all arm $(VENV)/bench.installed ## race the peers on MODELS, on emulated Arm cores
	@scripts/install_packages.sh simulation
	PYTHONPATH=bench $(PYTHON) bench/arm/simulate.py $(BUILD)-aarch64 $(MODELS) \
	    --ulna $(BUILD)/ulna $(BENCH_FLAGS)

clean: ## remove what was built, but keep .venv
	rm -rf $(BUILD) $(SANITIZED) $(BUILD)-threads $(BUILD)-simulated $(BUILD)-fuzz \
	    $(BUILD)-aarch64 $(BUILD)-armhf $(SME2)

help: ## list these targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' Makefile | expand -t 17

# tosa-tools asks for an older NumPy than the other oracles, and works with theirs.
$(VENV)/tosa.installed: requirements/tosa.txt $(VENV)/test.installed
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --no-deps --requirement $<
	@touch $@

$(VENV)/%.installed: requirements/%.txt requirements/test.txt
	@scripts/install_packages.sh python
	test -x $(PYTHON) || python3 -m venv $(VENV)
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@
