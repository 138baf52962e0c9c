// The page that `doctor --html` writes.
