// Predicts with an exported model through MXNet's C API, with no Python.
//
//   serve PLUGIN MODEL-symbol.json MODEL-0000.params INPUTS
//
// INPUTS holds the model's inputs by name, as mx.nd.save writes them. For each row of the model's
// first output, the program prints a line of scores.
#include <mxnet/c_api.h>
#include <nnvm/c_api.h>

#include <filesystem>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Arrays = std::map<std::string, NDArrayHandle>;

void Check(int status) {
  if (status != 0) throw std::runtime_error(MXGetLastError());
}

void LoadArrays(const char* path, Arrays& arrays) {
  uint32_t num_arrays, num_names;
  NDArrayHandle* handles;
  const char** names;
  Check(MXNDArrayLoad(path, &num_arrays, &handles, &num_names, &names));
  for (uint32_t i = 0; i < num_names; ++i) {
    const std::string name = names[i];
    const bool is_parameter = name.rfind("arg:", 0) == 0 || name.rfind("aux:", 0) == 0;
    arrays[is_parameter ? name.substr(4) : name] = handles[i];
  }
}

std::vector<NDArrayHandle> InputsOf(SymbolHandle model, const Arrays& arrays) {
  uint32_t count;
  const char** names;
  Check(NNSymbolListInputNames(model, /*all kinds*/ 0, &count, &names));
  std::vector<NDArrayHandle> inputs;
  for (const std::string& name : std::vector<std::string>(names, names + count)) {
    if (!arrays.count(name)) throw std::runtime_error("no file has the model's input " + name);
    inputs.push_back(arrays.at(name));
  }
  return inputs;
}

// A CachedOp takes graphs of any size, where MXNet's predict API takes only dense arrays. A server
// would keep it, and invoke it for each request.
NDArrayHandle Predict(SymbolHandle model, std::vector<NDArrayHandle> inputs) {
  CachedOpHandle op;
  Check(MXCreateCachedOp(model, &op));
  int num_outputs = 0;
  NDArrayHandle* outputs = nullptr;
  Check(MXInvokeCachedOp(op, inputs.size(), inputs.data(), &num_outputs, &outputs));
  const NDArrayHandle first = outputs[0];
  Check(MXNDArrayWaitToRead(first));
  Check(MXFreeCachedOp(op));
  return first;
}

void Print(NDArrayHandle array) {
  int dtype, rank;
  const int* shape;
  Check(MXNDArrayGetDType(array, &dtype));
  if (dtype != 0) throw std::runtime_error("the model's output must be float32");
  Check(MXNDArrayGetShapeEx(array, &rank, &shape));
  size_t width = 1;
  for (int axis = 1; axis < rank; ++axis) width *= shape[axis];
  std::vector<float> values(shape[0] * width);
  Check(MXNDArraySyncCopyToCPU(array, values.data(), values.size()));
  for (size_t i = 0; i < values.size(); ++i)
    std::cout << values[i] << ((i + 1) % width ? ' ' : '\n');
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "usage: serve PLUGIN MODEL-symbol.json MODEL-0000.params INPUTS\n";
    return 2;
  }
  int status = 0;
  try {
    Check(MXLoadLib(std::filesystem::absolute(argv[1]).c_str(), /*verbose=*/0));
    // Older operators, such as split, are only half registered until this is called.
    uint32_t num_operators;
    const char** names;
    Check(MXListAllOpNames(&num_operators, &names));
    SymbolHandle model;
    Check(MXSymbolCreateFromFile(argv[2], &model));
    Arrays arrays;
    LoadArrays(argv[3], arrays);
    LoadArrays(argv[4], arrays);
    Print(Predict(model, InputsOf(model, arrays)));
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    status = 1;
  }
  MXNotifyShutdown();
  return status;
}
