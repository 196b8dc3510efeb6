#include "operator/mxnet/call.h"

#include <algorithm>
#include <numeric>

#include "kernel/dense/gather_rows.h"
#include "kernel/structure/to_dense.h"
#include "operator/mxnet/kept.h"
#include "operator/mxnet/keys.h"

namespace mxdgl {
namespace {

namespace ext = mxnet::ext;

Array View(const ext::MXTensor& tensor, const std::string& name) {
  // Outside np_shape mode, the gradient of an empty array has an unknown rank or unknown lengths.
  Shape shape = tensor.shape.empty() ? Shape{0} : tensor.shape;
  for (int64_t& length : shape) length = std::max<int64_t>(length, 0);
  return {name, tensor.data_ptr, static_cast<DType>(tensor.dtype), shape};
}

ext::MXSparse& SparsePart(const ext::MXTensor& tensor) {
  return *static_cast<ext::MXSparse*>(tensor.data_ptr);
}

// A block may store one parent degree for each row and column after the end of its indptr, whose
// length MXNet does not check. Hybridizing would lose them anywhere else.
int64_t CountNodes(const Array& graph) { return graph.shape[0] + graph.shape[1]; }

class TensorCall final : public Call {
 public:
  TensorCall(const Operator& op, const ext::MXTensor* inputs, const ext::MXTensor* outputs,
             const ext::OpResource& resource)
      : op_(op), inputs_(inputs), outputs_(outputs), resource_(resource) {}

  Csr Graph(int input) const override {
    const Array array = View(inputs_[input], op_.inputs[input].name);
    const ext::MXSparse& sparse = SparsePart(inputs_[input]);
    Csr graph = {array.name,    array.shape[0], array.shape[1], sparse.indices_len,
                 sparse.indptr, sparse.indices, sparse.data,    array.dtype};
    const int64_t indptr_length = sparse.indptr ? sparse.indptr_len : 0;
    if (indptr_length == 0 && graph.num_edges == 0) {
      // MXNet leaves an all-zero matrix without storage.
      const Array zeros = Scratch(DType::kInt64, {graph.num_rows + 1});
      Clear(zeros);
      graph.indptr = zeros.As<int64_t>();
    } else if (indptr_length == graph.num_rows + 1 + CountNodes(array)) {
      graph.parent_degrees = graph.indptr + graph.num_rows + 1;
    } else if (indptr_length != graph.num_rows + 1) {
      Fail("indptr of ", graph.name, " must have one more entry than its ", graph.num_rows,
           " rows, got ", indptr_length);
    }
    if (auto kept = FindPrepared(
            graph.values, SignatureOf(input, graph.num_edges, graph.indptr, graph.indices))) {
      graph.prepared = std::move(kept);
    }
    return graph;
  }

  Array Dense(int input) const override {
    Array array = View(inputs_[input], op_.inputs[input].name);
    if (IsCsr(input)) {
      array.data = Scratch<char>(array.bytes());
      ToDense(Graph(input), array);
    } else if (op_.inputs[input].kind == Input::kVector) {
      array.prepared = FindPrepared(array.data, SignatureOf(input));
    }
    return array;
  }

  bool IsCsr(int input) const override { return inputs_[input].stype == ext::kCSRStorage; }

  Array Header(int input) const override {
    Array array = View(inputs_[input], op_.inputs[input].name);
    array.data = nullptr;
    return array;
  }

  uint64_t Version(int input) const override { return inputs_[input].verID; }

  Array DenseOutput(int output) const override { return View(outputs_[output], "the result"); }

  CsrAllocator GraphOutput(int output) const override { return Allocator(output, 0); }

  CsrAllocator GraphOutputWithDegrees(int output) const override {
    return Allocator(output, CountNodes(DenseOutput(output)));
  }

  uint64_t DrawKey() const override { return NextKey(resource_); }

  Array OutputGradient(int output) const override {
    const ext::MXTensor& tensor = output_gradients[output];
    Array gradient = View(tensor, "the result's gradient");
    // MXNet passes on whatever array the user gave to backward().
    const Array result = DenseOutput(output);
    if (gradient.dtype != result.dtype || gradient.shape != result.shape) {
      Fail(gradient.name, " must be ", NameOf(result.dtype), " of shape ", ToString(result.shape),
           ", got ", NameOf(gradient.dtype), " of shape ", ToString(gradient.shape));
    }
    if (tensor.stype == ext::kCSRStorage) Fail(gradient.name, " must not have csr storage");
    if (tensor.stype == ext::kRowSparseStorage) {
      // As from sparse.dot. MXNet converts storage for its own operators, but not for ours.
      const ext::MXSparse& sparse = SparsePart(tensor);
      const Array ids = {
          "the rows of " + gradient.name, sparse.indices, DType::kInt64, {sparse.indices_len}};
      Array rows = gradient.FirstRows(ids.rows());
      rows.data = sparse.data;
      gradient.data = Scratch<char>(gradient.bytes());
      GatherRowsGradient(ids, rows, gradient);
      Device::Current().RaiseFaults();  // The forward pass has not seen these ids.
    }
    return gradient;
  }

  const Array* InputGradient(int input) const override {
    return input_gradients[input] ? &*input_gradients[input] : nullptr;
  }

  const ext::MXTensor* output_gradients = nullptr;
  std::vector<std::optional<Array>> input_gradients;

 private:
  Signature SignatureOf(int input, uint64_t num_edges = 0, const void* indptr = nullptr,
                        const void* indices = nullptr) const {
    const Array array = Header(input);
    return {Version(input),
            static_cast<uint64_t>(array.dtype),
            static_cast<uint64_t>(array.rows()),
            static_cast<uint64_t>(array.width()),
            num_edges,
            reinterpret_cast<uintptr_t>(indptr),
            reinterpret_cast<uintptr_t>(indices)};
  }

  CsrAllocator Allocator(int output, int64_t num_degrees) const {
    return [this, output, num_degrees](int64_t num_edges) {
      if (num_edges > kMaxLength) {
        Fail("the result must have at most ", kMaxLength, " edges, got ", num_edges);
      }
      const Array array = DenseOutput(output);
      const int64_t indptr_length = array.rows() + 1 + num_degrees;
      if (indptr_length > kMaxLength + 1) Fail("a block with degrees must have under 2^31 nodes");
      ext::MXSparse& sparse = SparsePart(outputs_[output]);
      resource_.alloc_sparse(&sparse, output, num_edges, indptr_length);
      Device::Current().WillWrite(sparse.indices, num_edges * sizeof(int64_t));
      Device::Current().WillWrite(sparse.data, num_edges * SizeOf(array.dtype));
      return CsrBuffers{sparse.indptr, sparse.indices, sparse.data};
    };
  }

  const Operator& op_;
  const ext::MXTensor* inputs_;
  const ext::MXTensor* outputs_;
  const ext::OpResource& resource_;
};

// The address of a tensor's values, or null if it has none.
const void* Values(const ext::MXTensor& tensor) {
  return tensor.stype == ext::kDefaultStorage ? tensor.data_ptr : SparsePart(tensor).data;
}

// Makes a row_sparse output hold its first `count` rows, and returns their values.
void* AllocateRows(const ext::OpResource& resource, const ext::MXTensor& tensor, int output,
                   int64_t count) {
  ext::MXSparse& sparse = SparsePart(tensor);
  resource.alloc_sparse(&sparse, output, count);
  std::vector<int64_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  if (count > 0) Device::Current().Write(sparse.indices, rows.data(), count * sizeof(int64_t));
  return sparse.data;
}

std::unique_ptr<Device> OpenDevice(const ext::MXContext& context, const ext::OpResource& resource) {
  if (context.dev_type != "gpu") return OpenCpu();
  return OpenCuda(context.dev_id, resource.get_cuda_stream());
}

}  // namespace

void RunForward(const Operator& op, Tensors& inputs, Tensors& outputs,
                const ext::OpResource& resource) {
  const std::unique_ptr<Device> device = OpenDevice(outputs[0].ctx, resource);
  const TensorCall call(op, inputs.data(), outputs.data(), resource);
  for (size_t i = 0; i < outputs.size(); ++i) {
    for (size_t j = 0; j < op.inputs.size() && Values(outputs[i]); ++j) {
      if (Values(outputs[i]) == Values(inputs[j])) Fail("out must not be ", op.inputs[j].name);
    }
    if (outputs[i].stype == ext::kDefaultStorage) {
      device->WillWrite(outputs[i].data_ptr, call.DenseOutput(i).bytes());
    }
  }
  op.Forward(call);
  device->RaiseFaults();
}

void RunBackward(const Operator& op, Tensors& inputs, Tensors& gradients,
                 const ext::OpResource& resource) {
  const std::unique_ptr<Device> device = OpenDevice(gradients[0].ctx, resource);
  const ext::MXTensor* forward_inputs = inputs.data() + op.outputs.size();
  TensorCall call(op, forward_inputs, forward_inputs + gradients.size(), resource);
  call.output_gradients = inputs.data();
  call.input_gradients.resize(gradients.size());
  const bool has_result = call.DenseOutput(0).size() > 0;
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    const Input& input = op.inputs[i];
    Array gradient = View(gradients[i], input.name);
    const bool is_computed =
        input.kind == Input::kFeatures && input.wants_gradient && has_result && gradient.size() > 0;
    if (gradients[i].stype != ext::kDefaultStorage) {
      gradient.data = AllocateRows(resource, gradients[i], i, is_computed ? gradient.rows() : 0);
      if (!is_computed) continue;
    }
    device->WillWrite(gradient.data, gradient.bytes());
    if (is_computed) {
      call.input_gradients[i] = gradient;
    } else if (input.has_guard) {
      ClearLazily(gradient);
    } else if (input.wants_gradient) {
      Clear(gradient);
    }
  }
  const auto& wanted = call.input_gradients;
  if (std::any_of(wanted.begin(), wanted.end(), [](auto& x) { return x.has_value(); }))
    op.Backward(call);
  // The forward pass has raised the faults of these inputs, so a GPU need not wait to find none.
}

}  // namespace mxdgl
