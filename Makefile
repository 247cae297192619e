# Each target first installs whatever it needs and the machine lacks, then builds.

PYTHON := .venv/bin/python
export IMAGE

.PHONY: run test soak bench wheel test-wheel test-gcc13 lint format clean

run:
	@scripts/prepare.sh run
	@$(PYTHON) examples/quantize.py $${IMAGE:+-- "$$IMAGE"}

test:
	@scripts/prepare.sh test
	PATH="$(CURDIR)/.venv/bin:$$PATH" ctest --test-dir build --verbose --parallel 2
	$(PYTHON) -m pytest --numprocesses=auto --dist=worksteal

test-gcc13:
	@scripts/prepare.sh test
	@scripts/build_with_gcc13.sh

soak:
	@scripts/prepare.sh soak
	@scripts/soak.sh $(TRIALS)

bench:
	@scripts/prepare.sh bench
	$(PYTHON) bench/time_programs.py
	$(PYTHON) bench/time_loops.py
	$(PYTHON) bench/time_selections.py
	$(PYTHON) bench/time_contractions.py
	$(PYTHON) bench/time_linalg.py
	$(PYTHON) bench/time_kernels.py
	$(PYTHON) bench/time_scikit_learn.py
	$(PYTHON) bench/time_overheads.py
	$(PYTHON) bench/time_opencl_peers.py
	$(PYTHON) bench/sweep.py
	build/time_native
	build/time_language_model
	build/time_eigen

wheel test-wheel:
	@scripts/prepare.sh wheel
	@scripts/wheel.sh $@

lint format:
	@scripts/prepare.sh lint
	@scripts/lint.sh $@

clean:
	rm -rf build .venv dist out
