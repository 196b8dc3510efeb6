// Any of the attention operators over several relations into one node type, with one softmax across
// them. The inputs are that operator's, once for each relation, and numbered.
//
// Forward merges the relations' results. Their backward passes need no change: given the merged
// result and statistics, each computes the weights and gradients of the common softmax.
#include "kernel/message/merge_attention.h"
#include "operator/operator.h"

namespace mxdgl {
namespace {

// One relation's inputs, with outputs of the caller's choice.
class RelationCall final : public Call {
 public:
  RelationCall(const Call& call, int first, const PartialAttention& outputs)
      : call_(call), first_(first), outputs_(outputs) {}

  Csr Graph(int input) const override { return call_.Graph(first_ + input); }
  Array Dense(int input) const override { return call_.Dense(first_ + input); }
  bool IsCsr(int input) const override { return call_.IsCsr(first_ + input); }
  Array Header(int input) const override { return call_.Header(first_ + input); }
  uint64_t Version(int input) const override { return call_.Version(first_ + input); }
  Array DenseOutput(int output) const override {
    return output == 0 ? outputs_.out : outputs_.statistics;
  }
  CsrAllocator GraphOutput(int output) const override { return call_.GraphOutput(output); }
  CsrAllocator GraphOutputWithDegrees(int output) const override {
    return call_.GraphOutputWithDegrees(output);
  }
  uint64_t DrawKey() const override { return call_.DrawKey(); }
  Array OutputGradient(int output) const override { return call_.OutputGradient(output); }
  const Array* InputGradient(int input) const override {
    return call_.InputGradient(first_ + input);
  }

 private:
  const Call& call_;
  const int first_;
  const PartialAttention& outputs_;
};

class TypedAttentionOp final : public Operator {
 public:
  explicit TypedAttentionOp(Attributes& attributes)
      : attention_(
            CreateOperator(attributes.Choice<const char*>(
                               "attention", {{"dot_attention", "_contrib_dot_attention"},
                                             {"additive_attention", "_contrib_additive_attention"},
                                             {"graph_attention", "_contrib_graph_attention"}}),
                           attributes)),
        stride_(static_cast<int>(attention_->inputs.size())) {
    if (attention_->outputs.size() > 2) Fail("get_attention needs a single graph");
    const int64_t count = attributes.Int("num_relations", 1, kMaxInputs / stride_);
    for (int i = 0; i < count; ++i) {
      for (Input input : attention_->inputs) {
        input.name += std::to_string(i);
        inputs.push_back(input);
      }
    }
    outputs = attention_->outputs;
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    std::vector<Shape> results;
    for (auto first = shapes.begin(); first != shapes.end(); first += stride_) {
      const std::vector<Shape> own = attention_->InferShapes({first, first + stride_});
      if (results.empty()) results = own;
      if (own[0] != results[0]) {
        Fail("relations into one node type must give one shape, got ", ToString(results[0]),
             " and ", ToString(own[0]));
      }
    }
    return results;
  }

  void Forward(const Call& call) const override {
    const PartialAttention total = {call.DenseOutput(0), call.DenseOutput(1)};
    const PartialAttention part = {Scratch(total.out.dtype, total.out.shape),
                                   Scratch(total.statistics.dtype, total.statistics.shape)};
    attention_->Forward(RelationCall(call, 0, total));
    for (int first = stride_; first < static_cast<int>(inputs.size()); first += stride_) {
      attention_->Forward(RelationCall(call, first, part));
      MergeAttention(part, total);
    }
  }

  void Backward(const Call& call) const override {
    const PartialAttention total = {call.DenseOutput(0), call.DenseOutput(1)};
    for (int first = 0; first < static_cast<int>(inputs.size()); first += stride_) {
      attention_->Backward(RelationCall(call, first, total));
    }
  }

 private:
  const std::unique_ptr<Operator> attention_;
  const int stride_;
};

const Register<TypedAttentionOp> kTypedAttention("typed_attention",
                                                 "_contrib_mxdgl_typed_attention");

}  // namespace
}  // namespace mxdgl
