// Batch normalisation of the columns of a matrix, followed by an epilogue.
#pragma once

#include <cmath>

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/dense/bias_activation.h"
#include "kernel/dense/dropout_seed.h"

namespace mxdgl {

// epilogue(gamma * (data - mean) / sqrt(variance + epsilon) + beta). In training, the mean and the
// variance are the data's own. Otherwise they are the running ones.
struct Normalization {
  Array data;  // (rows, columns), which is not empty.
  Array gamma;
  Array beta;
  Array running_mean;  // In the accumulator's type, like the variance.
  Array running_variance;
  double momentum;  // The share of the running statistics that a training step keeps.
  double epsilon;
  DropoutSeed mode;   // Only its is_training() is used.
  Epilogue epilogue;  // Without a bias.
};

// `statistics` is (2, columns) in the accumulator's type, and receives each column's mean and 1 /
// sqrt(variance + epsilon). No bit of any result depends on the thread count.
inline Kernel<void(const Normalization& normalization, const Array& out, const Array& statistics)>
    BatchNorm;

// Each pointer is null if that gradient is not wanted.
struct NormalizationGradients {
  const Array* data;
  const Array* gamma;
  const Array* beta;
};

inline Kernel<void(const Normalization& normalization, const Array& out, const Array& statistics,
                   const Array& out_grad, const NormalizationGradients& gradients)>
    BatchNormGradient;

// Writes a column's statistics: the running ones in inference, and in training the batch's own,
// which also update the running ones.
template <class Acc>
struct ColumnStatistics {
  ColumnStatistics(const Normalization& in, const Array& statistics)
      : running_mean(in.running_mean.As<Acc>()),
        running_variance(in.running_variance.As<Acc>()),
        mean(statistics.As<Acc>()),
        inv_std(mean + statistics.width()),
        momentum(in.momentum),
        epsilon(in.epsilon) {}

  MXDGL_HOST_DEVICE void Set(int64_t column, double own_mean, double variance) const {
    mean[column] = static_cast<Acc>(own_mean);
    inv_std[column] = static_cast<Acc>(1 / std::sqrt(variance + epsilon));
  }

  MXDGL_HOST_DEVICE void UseRunningStatistics(int64_t column) const {
    Set(column, running_mean[column], running_variance[column]);
  }

  MXDGL_HOST_DEVICE void UseBatchStatistics(int64_t column, double own_mean,
                                            double variance) const {
    Set(column, own_mean, variance);
    running_mean[column] += static_cast<Acc>((1 - momentum) * (own_mean - running_mean[column]));
    running_variance[column] +=
        static_cast<Acc>((1 - momentum) * (variance - running_variance[column]));
  }

  Acc* running_mean;
  Acc* running_variance;
  Acc* mean;
  Acc* inv_std;
  double momentum;
  double epsilon;
};

}  // namespace mxdgl
