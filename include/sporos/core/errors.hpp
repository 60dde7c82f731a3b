// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <stdexcept>

namespace sporos {

/// The base of everything Sporos throws. A call that throws has written nothing.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Ranks or extents do not fit together.
class ShapeError : public Error {
public:
  using Error::Error;
};

/// An index or a range lies outside its axis.
class IndexError : public Error {
public:
  using Error::Error;
};

/// An output shares elements with an input, or with itself.
class AliasError : public Error {
public:
  using Error::Error;
};

/// A size is beyond what Sporos supports.
class LimitError : public Error {
public:
  using Error::Error;
};

/// There was no memory for a temporary, a plan or another array that the call makes.
class MemoryError : public Error {
public:
  using Error::Error;
};

} // namespace sporos
