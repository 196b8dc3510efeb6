// The interface of an operator: its inputs, outputs, shapes and passes. The files in mxnet/ connect
// it to MXNet.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/core/error.h"
#include "operator/attributes.h"

namespace mxdgl {

// The most arrays that one call may take.
constexpr int64_t kMaxInputs = 4096;

struct Input {
  enum Kind {
    kGraph,     // CSR, of any numeric type.
    kVector,    // Dense with one axis, of any numeric type: ids, or constant weights.
    kFeatures,  // Dense, of the float type that all features share. Only these have gradients.
    kState,     // Like kVector, but the forward pass may write it. It needs kHasStates.
  };

  std::string name;
  Kind kind;
  bool wants_gradient = true;  // False if the attribute no_grad names it.
  bool has_guard = false;      // True if the attribute guards names it. See gradient_guard.cc.
  bool may_be_csr = false;     // For features. Call::Dense makes them dense.
  bool is_read = true;         // If not, its rank, type and storage are left to its readers.
  bool may_be_ids = false;     // For features: one axis makes them ids. Use FeaturesOrIds.
};

struct Output {
  enum Storage { kDense, kCsr };
  enum Rule { kSame, kAccumulator, kEdgeValues };

  static Output Of(Storage storage, DType dtype) { return {storage, dtype, 0}; }
  static Output TypedLike(Storage storage, int input) { return {storage, std::nullopt, input}; }
  static Output AccumulatorOf(int input) { return {kDense, std::nullopt, input, kAccumulator}; }

  // A graph of int64 ids if the first input holds ids, and else of the inputs' widest weights.
  static Output OfEdges() { return {kCsr, std::nullopt, 0, kEdgeValues}; }

  // Each row's columns are a list, whose length the data may decide.
  static Output OfIdLists() { return Of(kCsr, DType::kInt8); }

  Storage storage;
  std::optional<DType> dtype;
  int type_source;  // The input that gives the type, if `dtype` does not.
  Rule rule = kSame;
};

// The arrays of one call, forward or backward, indexed as the operator lists them.
class Call {
 public:
  virtual Csr Graph(int input) const = 0;
  virtual Array Dense(int input) const = 0;
  virtual bool IsCsr(int input) const = 0;
  virtual Array Header(int input) const = 0;      // Its name, type and shape, without its values.
  virtual uint64_t Version(int input) const = 0;  // It rises with each write to the array.
  virtual Array DenseOutput(int output) const = 0;

  // Forward only.
  virtual CsrAllocator GraphOutput(int output) const = 0;
  virtual CsrAllocator GraphOutputWithDegrees(int output) const = 0;  // They follow its indptr.
  virtual uint64_t DrawKey() const = 0;                               // Follows mx.random.seed.

  // Backward only. The gradient of an input is null if nobody wants it.
  virtual Array OutputGradient(int output) const = 0;
  virtual const Array* InputGradient(int input) const = 0;

 protected:
  ~Call() = default;
};

// The constructor of a subclass takes Attributes&, and fills in `inputs` and `outputs`.
class Operator {
 public:
  static constexpr bool kHasStates = false;

  virtual ~Operator() = default;

  // May fill in lengths that are not known yet, which are -1, as those of a deferred weight are.
  virtual void CompleteShapes(std::vector<Shape>&) const {}

  // Checks the input shapes, whose ranks already suit their kinds, and returns the output shapes.
  virtual std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const = 0;

  // For rules beyond those of the input's kind.
  virtual void CheckType(int /*input*/, DType) const {}

  virtual void Forward(const Call& call) const = 0;

  // Writes the gradients of the features, at least one of which is wanted. The rest are zero.
  virtual void Backward(const Call&) const {}

  std::vector<Input> inputs;
  std::vector<Output> outputs;
  int num_guards = 0;  // The results of gradient_guard, which follow the inputs and are never read.
};

struct Registration {
  const char* name;           // In errors.
  const char* registry_name;  // In MXNet's registry and in saved symbols. Never a built-in's.
  std::unique_ptr<Operator> (*create)(Attributes&);
  bool has_states;
};

void AddRegistration(const Registration& registration);

// What an operator is called in errors and in symbols.
const char* NameOf(const std::string& registry_name);

// For an operator that is made of another.
std::unique_ptr<Operator> CreateOperator(const std::string& registry_name, Attributes& attributes);

// The inputs that an operator takes, given these attributes.
std::vector<Input> InputsOf(const std::string& registry_name, const Attributes::Map& attributes);

// A static instance enters Op in the registry when the library loads.
template <class Op>
struct Register {
  Register(const char* name, const char* registry_name) {
    AddRegistration({name, registry_name,
                     [](Attributes& attributes) -> std::unique_ptr<Operator> {
                       return std::make_unique<Op>(attributes);
                     },
                     Op::kHasStates});
  }
};

}  // namespace mxdgl
