// The objects behind handles, and what keeps each from being destroyed.
#ifndef DPEX_TEST_STRICT_DRIVER_OBJECTS_H
#define DPEX_TEST_STRICT_DRIVER_OBJECTS_H

#include "Entry.h"

#include <format>
#include <map>
#include <memory>
#include <utility>

namespace dpex::strict {

struct Object {
  explicit Object(const char *kind) : kind(kind) {}
  virtual ~Object() = default;

  const char *kind;
  int users = 0;
};

/// Marks an object as needed, by one made from it or by a command that has yet to run.
template <typename T>
class Use {
public:
  Use() = default;
  Use(T &used) : object(&used) { ++used.users; }
  Use(Use &&other) noexcept : object(std::exchange(other.object, nullptr)) {}
  Use &operator=(Use &&other) noexcept {
    std::swap(object, other.object);
    return *this;
  }
  ~Use() {
    if (object)
      --object->users;
  }

  T *get() const { return object; }
  T *operator->() const { return object; }

private:
  T *object = nullptr;
};

struct Context : Object {
  Context() : Object("context") {}
};

inline void requireOneContext(const Use<Context> &first, const Use<Context> &second,
                              const char *kind) {
  if (first.get() != second.get())
    throw Refusal{ZE_RESULT_ERROR_INVALID_ARGUMENT,
                  std::format("the {} belongs to another context", kind)};
}

/// All that exist, by handle. Never destroyed, since programs release their handles during exit.
inline std::map<const void *, std::unique_ptr<Object>> &objects() {
  static auto *all = new std::map<const void *, std::unique_ptr<Object>>;
  return *all;
}

template <typename Handle>
void publish(std::unique_ptr<Object> object, Handle *handle) {
  *handle = reinterpret_cast<Handle>(object.get());
  objects()[*handle] = std::move(object);
}

template <typename T>
T &lookUp(const void *handle) {
  auto found = objects().find(handle);
  T *object = found == objects().end() ? nullptr : dynamic_cast<T *>(found->second.get());
  require(object != nullptr, "a handle was destroyed, or is of another kind",
          ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
  return *object;
}

template <typename T>
void destroy(const void *handle) {
  if (const T &object = lookUp<T>(handle); object.users != 0)
    throw Refusal{ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
                  std::format("the {} is still in use", object.kind)};
  objects().erase(handle);
}

} // namespace dpex::strict

#endif
