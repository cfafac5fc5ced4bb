"""A monotonic transducer, for outputs that follow the order of their input."""
