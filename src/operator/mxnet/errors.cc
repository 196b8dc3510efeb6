#include "operator/mxnet/errors.h"

std::string& mxdgl::LastError() {
  thread_local std::string message;
  return message;
}

int _msgSize() { return mxdgl::LastError().empty() ? 0 : 1; }

void _msgGet(int, const char** message) { *message = mxdgl::LastError().c_str(); }
