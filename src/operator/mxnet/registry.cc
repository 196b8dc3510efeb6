// Enters operators in MXNet's registry.
#include <array>
#include <utility>

#include "operator/mxnet/call.h"
#include "operator/mxnet/errors.h"
#include "operator/mxnet/inference.h"
#include "operator/operator.h"

namespace mxdgl {
namespace {

namespace ext = mxnet::ext;

constexpr int kMaxOperators = 56;  // Each slot adds to the build time.
Registration registrations[kMaxOperators];
int num_registrations = 0;

std::unique_ptr<Operator> Create(const Registration& registration, const Attributes::Map& map) {
  Attributes attributes(map);
  std::unique_ptr<Operator> op = registration.create(attributes);
  const auto find = [&](const char* attribute, const std::string& name) -> Input& {
    for (Input& input : op->inputs) {
      if (input.name == name) return input;
    }
    Fail(attribute, " must name inputs, got '", name, "'");
  };
  // Backward cannot see that nobody reads one of its outputs, so the caller says so.
  for (const std::string& name : attributes.Words("no_grad"))
    find("no_grad", name).wants_gradient = false;
  for (const std::string& name : attributes.Words("guards")) {
    find("guards", name).has_guard = true;
    ++op->num_guards;
  }
  attributes.RefuseUnknown();
  return op;
}

// MXNet's callbacks carry no user data, so each slot of `registrations` has its own.
template <int kSlot, auto kStep, class Inputs, class Outputs, class... Rest>
ext::MXReturnValue Callback(const Attributes::Map& map, Inputs* inputs, Outputs* outputs,
                            const Rest&... rest) {
  const Registration& registration = registrations[kSlot];
  return Guard(registration.name,
               [&] { kStep(*Create(registration, map), *inputs, *outputs, rest...); });
}

void CountArrays(const Operator& op, int& num_inputs, int& num_outputs) {
  num_inputs = static_cast<int>(op.inputs.size()) + op.num_guards;
  num_outputs = static_cast<int>(op.outputs.size());
}

template <int kSlot>
ext::MXReturnValue ListStates(const Attributes::Map& map, std::vector<int>* states) {
  return Guard(registrations[kSlot].name, [&] {
    const std::vector<Input> inputs = Create(registrations[kSlot], map)->inputs;
    for (int i = 0; i < static_cast<int>(inputs.size()); ++i) {
      if (inputs[i].kind == Input::kState) states->push_back(i);
    }
  });
}

// Even an operator without gradients needs a backward pass, or it cannot be hybridized.
template <int kSlot>
void Connect(ext::CustomOp& op) {
  op.setParseAttrs(Callback<kSlot, CountArrays>)
      .setInferShape(Callback<kSlot, InferShapes>)
      .setInferType(Callback<kSlot, InferTypes>)
      .setInferSType(Callback<kSlot, InferStorage>);
  if (registrations[kSlot].has_states) op.setMutateInputs(ListStates<kSlot>);  // Each call asks.
  // Even without CUDA, so that arrays on a GPU get an error that says what to do.
  for (const char* device : {"cpu", "gpu"}) {
    op.setForward(Callback<kSlot, RunForward>, device)
        .setBackward(Callback<kSlot, RunBackward>, device);
  }
}

template <int... kSlots>
constexpr auto Connectors(std::integer_sequence<int, kSlots...>) {
  return std::array{Connect<kSlots>...};
}

const Registration& Find(const std::string& registry_name) {
  for (int i = 0; i < num_registrations; ++i) {
    if (registrations[i].registry_name == registry_name) return registrations[i];
  }
  Fail("no operator is registered as ", registry_name);
}

}  // namespace

const char* NameOf(const std::string& registry_name) { return Find(registry_name).name; }

std::unique_ptr<Operator> CreateOperator(const std::string& registry_name, Attributes& attributes) {
  return Find(registry_name).create(attributes);
}

std::vector<Input> InputsOf(const std::string& registry_name, const Attributes::Map& attributes) {
  return Create(Find(registry_name), attributes)->inputs;
}

void AddRegistration(const Registration& registration) {
  constexpr auto kConnectors = Connectors(std::make_integer_sequence<int, kMaxOperators>());
  if (num_registrations == kMaxOperators) Fail("raise kMaxOperators to add ", registration.name);
  const auto connect = kConnectors[num_registrations];
  registrations[num_registrations++] = registration;
  connect(ext::Registry<ext::CustomOp>::get()->add(registration.registry_name));
}

}  // namespace mxdgl
