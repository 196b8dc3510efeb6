#include "kernel/message/relational_spmm.h"

#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

class RelationalSpmmOp final : public Operator {
 public:
  explicit RelationalSpmmOp(Attributes& attributes) : has_norm_(attributes.Bool("norm", false)) {
    inputs = {{"graph", Input::kGraph},
              {"feat", Input::kFeatures},
              {"weight", Input::kFeatures},
              {"etypes", Input::kVector}};
    inputs[kFeat].may_be_csr = inputs[kFeat].may_be_ids = true;
    if (has_norm_) inputs.push_back({"norm", Input::kFeatures});
    outputs = {Output::TypedLike(Output::kDense, kWeight)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    const Shape &feat = shapes[kFeat], &weight = shapes[kWeight];
    if (weight.size() != 4)
      CheckRank(inputs[kWeight], weight, 3, "(types, in, out) or (types, blocks, in, out)");
    const Shape blocks = WithBlocks(weight);
    if (RowWidth(blocks) == 0) Fail("weight must not be empty, got shape ", ToString(weight));
    CheckRows(inputs[kFeat], feat, shapes[0][1], "sources");
    if (feat.size() == 1) {
      if (blocks[1] != 1) Fail("feat must not be node ids if the weight has several blocks");
      if (blocks[0] * blocks[2] > kMaxLength)
        Fail("types times ids must be below 2^31, got a weight of shape ", ToString(weight));
    } else if (feat != Shape{feat[0], blocks[1] * blocks[2]}) {
      Fail("feat must be ", blocks[1] * blocks[2], " wide, for a weight of shape ",
           ToString(weight), ", got shape ", ToString(feat));
    }
    if (has_norm_ && (shapes[kNorm][0] != shapes[kEtypes][0] || RowWidth(shapes[kNorm]) != 1)) {
      Fail("norm must have one value for each of the ", shapes[kEtypes][0], " etypes, got shape ",
           ToString(shapes[kNorm]));
    }
    return {{shapes[0][0], blocks[1] * blocks[3]}};
  }

  void Forward(const Call& call) const override {
    Csr graph = call.Graph(0);
    const TypedMessage message = MessageOf(call, graph);
    const Array out = call.DenseOutput(0);
    if (message.feat.shape.size() > 1) return RelationalSpmm(graph, message, out);
    const Message lookup = AsLookup(graph, message);
    Spmm(graph, lookup, Reducer::kSum, {out, Target::kDestination}, {});
  }

  void Backward(const Call& call) const override {
    Csr graph = call.Graph(0);
    const TypedMessage message = MessageOf(call, graph);
    const Array* feat_grad = call.InputGradient(kFeat);
    const ReshapedGradient norm_grad(has_norm_ ? call.InputGradient(kNorm) : nullptr,
                                     {message.etypes.rows(), 1});
    if (message.feat.shape.size() > 1) {
      const ReshapedGradient weight_grad(call.InputGradient(kWeight), message.weight.shape);
      return RelationalSpmmGradient(graph, message, call.OutputGradient(0),
                                    {feat_grad, weight_grad, norm_grad});
    }
    if (feat_grad) Clear(*feat_grad);
    const Message lookup = AsLookup(graph, message);
    SpmmGradient(graph, lookup, Reducer::kSum, {call.OutputGradient(0), Target::kDestination},
                 ReshapedGradient(call.InputGradient(kWeight), lookup.lhs.array.shape), norm_grad);
  }

 private:
  enum { kFeat = 1, kWeight, kEtypes, kNorm };

  static Shape WithBlocks(const Shape& weight) {
    return weight.size() == 4 ? weight : Shape{weight[0], 1, weight[1], weight[2]};
  }

  TypedMessage MessageOf(const Call& call, const Csr& graph) const {
    const Array weight = call.Dense(kWeight), etypes = call.Dense(kEtypes);
    TypedMessage message = {FeaturesOrIds(call, kFeat, weight),
                            weight.Reshaped(WithBlocks(weight.shape)),
                            etypes,
                            {},
                            !has_norm_ && graph.has_weights()};
    if (has_norm_) message.norm = call.Dense(kNorm).Reshaped({etypes.rows(), 1});
    return message;
  }

  // With ids for features, the rows of all matrices become the sources of `graph`.
  static Message AsLookup(Csr& graph, const TypedMessage& message) {
    const Shape& shape = message.weight.shape;
    graph.indices = LookupColumns(graph, message.etypes, shape[0], message.feat, shape[2]);
    graph.num_cols = shape[0] * shape[2];
    graph.prepared = std::make_shared<Prepared>();
    Message lookup = message.Scaled();
    lookup.lhs.array = message.weight.Reshaped({graph.num_cols, shape[3]});
    return lookup;
  }

  bool has_norm_;
};

const Register<RelationalSpmmOp> kRelationalSpmm("relational_spmm", "_contrib_relational_spmm");

}  // namespace
}  // namespace mxdgl
