"""A sample company with a clock that can skip ahead. Only `firmspace demo` loads this."""
