test: sums
	./sums

sums: sums.cu add.cu
	nvcc -arch=native -rdc=true $^ -o $@

.PHONY: test
