// A type that main() cannot name or assign to is handled as its bytes.
template <size_t Count>
struct Bytes {
  unsigned char bytes[Count];
};

template <class T, class Object>
void store_at_offset(Object& object, size_t offset_bytes, T value) {
  std::memcpy((char*)&object + offset_bytes, &value, sizeof value);
}

// Converts implicitly to any type of the same size, by copying the bytes.
template <class T>
struct BitCast {
  T value;
  template <class Target>
  operator Target() const {
    static_assert(sizeof(Target) == sizeof(T));
    alignas(Target) unsigned char copy[sizeof(T)];
    return *(Target*)std::memcpy(copy, &value, sizeof(T));
  }
};

template <class T>
BitCast<T> cast_bits(T value) {
  return {value};
}
