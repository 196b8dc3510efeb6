"""The package on mx.gpu() in MXNet's CUDA wheel. `make test-cuda-mxnet` runs these tests."""
