# Each target installs what it needs first. CMake does the building.
.PHONY: all demo test test-slow lint format bench clean

CONFIGURE = cmake --log-level=WARNING -DCMAKE_C_COMPILER=clang-$$(tools/setup clang) -DHEDDLE_NVCC="$$(tools/setup nvcc)"
CTEST = ctest --output-on-failure --parallel $$(nproc) --test-dir
# The sanitised build targets AVX2, so that on a newer machine the tests cover both kinds of vector code.
OLDER_CPU = $(if $(shell grep -s -m1 -o avx512f /proc/cpuinfo),x86-64-v3,native)

all:
	@tools/setup build
	@$(CONFIGURE) --preset release $(if $(CI),-DHEDDLE_STRICT=ON) >/dev/null
	cmake --build build

demo: all
	cmake --build build --target examples
	build/bin/heddle run -- build/examples/hello

test: all
	@tools/setup test
	cmake --build build --target tests
	$(CTEST) build
	@$(CONFIGURE) --preset sanitize -DHEDDLE_CPU=$(OLDER_CPU) -DHEDDLE_TEST_PROGRAMS="$(CURDIR)/build/tests/programs" >/dev/null
	cmake --build build-sanitize --target tests
	$(CTEST) build-sanitize

# The seeded tests, with forty times the cases.
test-slow: all
	cmake --build build --target tests
	HEDDLE_TEST_SCALE=40 $(CTEST) build --timeout 7200 --tests-regex 'isa_|engines|parser'

lint: all
	@tools/setup lint
	tools/lint

format:
	@tools/setup lint
	tools/lint --fix

bench: all
	@tools/setup bench
	cmake --build build --target benchmarks
	python3 bench/bench.py $(BENCH)

clean:
	rm -rf build build-sanitize
